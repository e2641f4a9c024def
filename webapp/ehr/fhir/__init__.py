"""FHIR R4: the transaction that files a report, and the client that sends it."""

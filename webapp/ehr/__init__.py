"""The hospital record: report text, links to studies, and reports sent by HL7 v2 or FHIR."""

"""HL7 v2.5.1: the encoding rules, the ORU^R01 message, and MLLP."""

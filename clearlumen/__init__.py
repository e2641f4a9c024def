"""Files in, findings out. No Django here."""

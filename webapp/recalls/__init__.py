"""Patients whose colonoscopy has to be repeated, from the signed advice to the repeat."""

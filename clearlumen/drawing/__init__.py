"""Findings as pictures, the same in the portal, the PDF, a PACS and a notebook."""

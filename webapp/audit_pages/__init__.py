"""The pages and exports that read the audit trail."""

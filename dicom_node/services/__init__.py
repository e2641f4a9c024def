"""Storage, Storage Commitment, and Query/Retrieve."""

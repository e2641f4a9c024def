"""Labels, blinded scores and signed reviews, in the forms of docs/reference/labels.md."""

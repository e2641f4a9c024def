"""Labels, blinded scores and signed reviews, in the forms of docs/labels.md."""

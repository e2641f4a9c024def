"""Labels and blinded scores, for training and evaluation."""

"""From content masks to the visibility curve and CC-Clear."""

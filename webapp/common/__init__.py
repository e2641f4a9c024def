"""Small pieces that several apps share."""

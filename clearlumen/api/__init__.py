"""What `import clearlumen` offers, and the commands call."""

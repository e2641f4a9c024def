"""Who may sign in to the portal."""

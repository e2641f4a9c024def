"""One module per `clearlumen` command, imported only when it runs."""

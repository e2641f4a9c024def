"""The figures as pages, charts and spreadsheets."""

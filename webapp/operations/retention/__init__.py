"""Remove video after a set time, and keep results, reports and the trail."""

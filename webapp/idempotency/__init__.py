"""A form that is sent twice acts once, in whichever portal processes the two requests arrive."""

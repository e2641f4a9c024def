"""Read labelled frames from label sheets and public data sets."""

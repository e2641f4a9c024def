"""Containers and packets: open a video, index it, and check that it is whole."""

"""The protocols by which the models are judged, and their report."""

"""Export, models, run folders and publishing."""

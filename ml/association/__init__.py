"""Site-disease associations."""

"""Phosphosite scores from sequence and structure."""

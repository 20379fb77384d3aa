"""Streamlit pages: layout only, over the public API."""

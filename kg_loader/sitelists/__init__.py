"""Site tables as researchers bring them, from a search engine or typed by hand."""

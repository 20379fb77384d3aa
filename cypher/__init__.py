"""The graph itself: its schema, its queries, the connection and the embedded server."""

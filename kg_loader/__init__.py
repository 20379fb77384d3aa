"""Provider files to clean node and edge tables, and those tables into the graph."""

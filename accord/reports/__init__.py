"""JSON serialization of results, and one renderer for each report format."""

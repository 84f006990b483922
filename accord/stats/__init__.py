"""Statistical functions on arrays. Nothing here depends on Accord's data types."""

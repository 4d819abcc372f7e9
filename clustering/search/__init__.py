"""The text index, by which a record is found from any part of it."""

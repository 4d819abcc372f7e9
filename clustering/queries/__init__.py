"""Explanations, search, review and lookups."""

"""Learns a configuration and a model from a sample of records, with or without labels."""

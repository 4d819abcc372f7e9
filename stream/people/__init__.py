"""Invented people with known duplicates, for trials and benchmarks."""

from stream.people.rows import FIELDS, people

__all__ = ["FIELDS", "people"]

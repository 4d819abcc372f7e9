"""Invented people with known duplicates, for trials and benchmarks."""

from onefold.clustering.evaluation.people.rows import FIELDS, people

__all__ = ["FIELDS", "people"]

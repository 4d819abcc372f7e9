"""The persistent similarity graph."""

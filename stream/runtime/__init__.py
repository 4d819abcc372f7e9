"""Runs a task exactly once: its commits, its restore and its back-pressure."""

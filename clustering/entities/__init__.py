"""Clusters with their stable ids."""

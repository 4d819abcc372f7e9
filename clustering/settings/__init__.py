"""Reads a configuration, and checks it against the engine that it is for."""

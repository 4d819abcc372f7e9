"""Sizing, and the thesis's simulator of provisioning."""

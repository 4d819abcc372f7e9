"""The stages of the service, and their messages."""

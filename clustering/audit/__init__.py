"""The quality of the entities, without labels. It reads a store and the service alike, as a `Source`."""

"""The engine: changes in, entities out. It uses no network and no clock."""

"""The worker: its stages, and the runner that commits them."""

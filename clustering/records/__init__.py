"""Changes, field kinds, and the first two steps: prepare and sequence."""

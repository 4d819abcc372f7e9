"""Each kind of value: how it is normalised, and how two are compared."""

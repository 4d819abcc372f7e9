"""The console, lookups, metrics and health over HTTP."""

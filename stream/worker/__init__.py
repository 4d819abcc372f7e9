"""The worker process. All that knows Faust is here."""

"""Topics, security, transactions and the client."""

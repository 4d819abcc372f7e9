"""How alike two records are, and the match step."""

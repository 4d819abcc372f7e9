"""Service levels, and the planner of workers (Nascimento 2017, chapters 4 and 5)."""

"""Files and messages, to and from changes, queries and answers."""

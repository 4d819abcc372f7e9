"""The repair step, after Nascimento (2017), sections 2.3 and 6 and appendices B and C.4."""

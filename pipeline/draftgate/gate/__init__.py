"""A run from start to end: settle what it is about, run its plan, and write its folder."""

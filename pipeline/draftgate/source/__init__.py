"""The user's repository, and the fresh clone of one commit."""

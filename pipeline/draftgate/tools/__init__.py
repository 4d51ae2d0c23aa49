"""Adapters for outside programs, and the folders and variables that they run with."""

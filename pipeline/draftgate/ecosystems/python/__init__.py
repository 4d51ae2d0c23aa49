"""Python projects: any PEP 517 back end, or a bare setup.py."""

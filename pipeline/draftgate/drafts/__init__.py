"""A draft: a validated run's bytes, with their digests."""

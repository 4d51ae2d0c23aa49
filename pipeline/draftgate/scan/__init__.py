"""The secret scan: sources feed containers, and containers feed the detector."""

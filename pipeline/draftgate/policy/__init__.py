"""Settings, exceptions and the verdict."""

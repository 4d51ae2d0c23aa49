"""What the tests and the demo share: generated projects, packages, advisories and secrets."""

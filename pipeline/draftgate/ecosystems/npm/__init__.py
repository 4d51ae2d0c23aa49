"""npm and pnpm."""

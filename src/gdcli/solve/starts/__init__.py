"""Where to start: seeded points, a global search, and start values for a fit."""

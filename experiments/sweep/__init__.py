"""A grid of worlds, planners, methods, prices and seeds, run into one table."""

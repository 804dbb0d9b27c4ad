"""A wide table of measurements and categories."""

"""What the sections of these targets share."""

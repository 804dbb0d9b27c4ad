"""Images, whole slides and their annotations."""

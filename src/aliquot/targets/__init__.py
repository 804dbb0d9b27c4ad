"""What a study may predict."""

"""What the report says of ordered grades alone."""

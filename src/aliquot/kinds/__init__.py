"""Each kind of data, as a study reads it."""

"""Each kind of data: its readers, and the per-sample steps that training and scoring share."""

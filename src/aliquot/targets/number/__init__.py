"""A quantity as the outcome, such as a concentration or a score."""

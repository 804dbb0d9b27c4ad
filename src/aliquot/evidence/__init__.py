"""The choice of the winner, the bootstrap and intervals, for any target."""

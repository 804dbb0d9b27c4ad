"""What the targets share that give their figures as one function of scores and labels."""

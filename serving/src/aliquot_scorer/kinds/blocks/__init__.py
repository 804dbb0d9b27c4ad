"""Several kinds of data, side by side in one matrix."""

"""The target of a diagnosis: one of some unordered classes."""

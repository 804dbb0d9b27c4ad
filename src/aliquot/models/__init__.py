"""Classifiers, and the catalogue of candidates."""

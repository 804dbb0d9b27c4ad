"""Fitted feature selectors."""

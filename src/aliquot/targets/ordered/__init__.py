"""Ordered grades as the outcome."""

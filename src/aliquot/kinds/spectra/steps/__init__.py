"""Fitted steps that need a wavenumber axis."""

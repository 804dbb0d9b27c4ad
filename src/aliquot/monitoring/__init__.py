"""A model in use: its ledger, and what the outcomes say of it."""

"""The ledger: each answer that was given, and the outcomes that came later. It is patient data."""

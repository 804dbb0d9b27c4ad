"""The report's words and sections for the time to an event."""

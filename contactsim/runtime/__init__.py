"""The loop against the clock, with what it publishes and records."""

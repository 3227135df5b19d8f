"""What users hold of a running simulation. Every array that they return is a copy."""

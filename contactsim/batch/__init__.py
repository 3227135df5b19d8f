"""`Batch`, and what users hold of it. Arrays have a first axis over the worlds, and are copies."""

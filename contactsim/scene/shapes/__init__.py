"""The shapes that a size alone describes: a file for each, and what they share."""

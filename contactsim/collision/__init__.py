"""Finds the contacts that may act in the coming step, and matches them to the last step's."""

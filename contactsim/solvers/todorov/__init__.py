"""Todorov's implicit complementarity (2010)."""

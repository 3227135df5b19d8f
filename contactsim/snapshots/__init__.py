"""Snapshots in files."""

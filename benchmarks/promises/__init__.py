"""Checks that programs and files of the first release still work."""

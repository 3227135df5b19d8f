"""Runs a simulation against the wall clock, with its controllers, viewer and recorder."""

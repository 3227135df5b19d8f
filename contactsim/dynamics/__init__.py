"""Turns the state into a contact problem, and its solution into the next state."""

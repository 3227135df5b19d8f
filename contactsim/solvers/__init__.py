"""The contact problem of one step, and the methods that solve it."""

"""The kinds of constraint. Each is one file, with its rows, its projection and its readout."""

"""Compiles a scene into the arrays that the kernels read."""

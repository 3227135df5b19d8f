"""Runs the solver's kernels on an NVIDIA GPU. Only this package imports CuPy and numba-cuda."""

"""Anitescu and Hart's stabilised step, as a linear complementarity problem."""

"""Tetrahedral finite elements: material laws, and the forces and stiffness of a mesh."""

"""Makes a surface mesh, as scanned or exported, into convex pieces or tetrahedra."""

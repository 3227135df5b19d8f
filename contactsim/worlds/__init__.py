"""Steps many worlds of one scene, on threads or a GPU. Nothing here needs Pinocchio."""

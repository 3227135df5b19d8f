"""Controllers and tasks. They know robots by their URDF and readings, and nothing of ROS."""

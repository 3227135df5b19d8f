"""The ROS 2 node, with one small module for each part of its interface."""

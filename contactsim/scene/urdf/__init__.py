"""Reads URDF and xacro files into a `Description`."""

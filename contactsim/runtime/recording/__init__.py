"""Recordings: rosbag2 folders in MCAP, written and read without ROS."""

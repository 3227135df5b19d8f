"""The names of topics and frames, which launch files share with the node."""

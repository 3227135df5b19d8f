"""What a simulation has to tell, by topic: the same for the node and for recordings."""

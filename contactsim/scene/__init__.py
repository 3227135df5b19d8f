"""Reads and checks what users write: scenes, URDFs and meshes."""

"""The one engine: worlds, their compiled step, and the threads or GPU that run it."""

"""The check of a real GPU, and the kit that is built for it beforehand, on any machine."""

"""The experiments of the five papers, run with their methods: `make bench-papers`."""

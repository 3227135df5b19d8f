"""What any program needs: files, limits on their size, helper processes and registries."""

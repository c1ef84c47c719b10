"""Finding the cores of a tissue microarray, and their rows and columns."""

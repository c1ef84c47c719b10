"""A slide's grid of cores, its map, and the cases."""

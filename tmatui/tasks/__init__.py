"""The two tasks and their methods, assembled from the packages below."""

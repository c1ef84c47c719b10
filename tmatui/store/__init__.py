"""The study file, its journal and lock, the cache and the model file."""

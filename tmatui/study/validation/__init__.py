"""Measuring the model against a reader, and readers against each other."""

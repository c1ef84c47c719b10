"""Classifiers, queues and cross-validation."""

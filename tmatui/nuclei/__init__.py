"""Detectors, superpixels, features and stain grading."""

"""Counts, scores, intervals, matching and agreement."""

"""Overlays and themes, as plain pictures, for the app and the report."""

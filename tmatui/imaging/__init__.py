"""Readers, stains, tissue and dearraying."""

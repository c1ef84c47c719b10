"""The report: one self-contained page, with no script and nothing loaded from elsewhere."""

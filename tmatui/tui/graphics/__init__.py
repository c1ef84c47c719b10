"""Pictures in a terminal: finding out what it can show, encoding for it, and drawing."""

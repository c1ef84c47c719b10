"""Other programs' files, tables and the report."""

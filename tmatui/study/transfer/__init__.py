"""Taking labels, areas and maps into a study, and tables, outlines and reports out of it."""

"""What the viewer, the gallery and the tuning screen ask of a study."""

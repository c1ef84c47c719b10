"""The one door for the command line, the app and scripts."""

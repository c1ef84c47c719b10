"""The errors that a user can cause and mend."""


class TmatuiError(Exception):
    """A mistake or a fault outside the program. The message names the file and the cause."""


class StudyInUseError(TmatuiError):
    """Another process is writing to the study, or has taken it over."""

"""Score immunohistochemistry on tissue microarrays, in a terminal or from Python."""

import lazy_loader

__version__ = "0.1.0"

# Lazy, so that `tmatui --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

from .errors import TmatuiError
from .study.study import Study

__all__ = ["Study", "TmatuiError"]
__version__: str

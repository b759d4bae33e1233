"""What a generated package needs besides its library. It is the same in each, and must run on Python 3.10 and NumPy 1.22."""

from .calls import Callback, Export, Library
from .trees import LEAF, NOTHING, Fields, List, Struct

__all__ = ["LEAF", "NOTHING", "Callback", "Export", "Fields", "Library", "List", "Struct"]

"""Terrain and planets on Vulkan: pictures, depth and heights as numpy arrays.

>>> import tharsis
>>> mars = tharsis.open()
>>> shot = mars.render(place="Olympus", size=(640, 360), channels=("color", "depth"))

Warnings and notes go to the logger "tharsis".
"""

import atexit

from . import _native
from ._native import InputError
from ._shot import Shot
from ._terrain import Hits, Profile, Terrain, from_array, open

__all__ = ["Hits", "InputError", "Profile", "Shot", "Terrain", "from_array", "open"]
__version__: str = _native.VERSION

atexit.register(_native.remove_scratch)

"""What a render gives."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _values
from ._native import InputError


class Shot:
    """A picture's channels, in rows x columns with the top row first. In a notebook it shows itself."""

    def __init__(self, picture: _native.Picture) -> None:
        self._picture = picture
        self._channels = {name: array for name, array in picture.take_channels().items() if array.size}

    @property
    def color(self) -> NDArray[np.uint8]:
        """sRGB. It has a fourth plane, alpha, only where `view.background` is transparent."""
        return self._channel("color")

    @property
    def depth(self) -> NDArray[np.float32]:
        """Metres along the ray through each pixel's centre; infinite for the sky."""
        return self._channel("depth")[..., 0]

    def save(self, path: _values.Path) -> None:
        """Write the colours as a PNG that carries its scene, as `tharsis render` does."""
        color = self.color
        rgba = np.full((*color.shape[:2], 4), 255, np.uint8)
        rgba[..., : color.shape[2]] = color
        self._picture.save_png(rgba.ravel(), path)

    def _channel(self, name: str) -> NDArray[Any]:
        if name not in self._channels:
            raise InputError(f"this shot has no {name}; name it among the channels of render()")
        columns, rows = self._picture.size
        return self._channels[name].reshape(rows, columns, -1)

    def _repr_png_(self) -> bytes | None:
        if "color" not in self._channels:
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "shot.png")
            self.save(path)
            return path.read_bytes()

    def __repr__(self) -> str:
        columns, rows = self._picture.size
        return f"<tharsis.Shot {columns} x {rows}: {', '.join(self._channels)}>"

"""What a render gives."""

import json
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

    @property
    def normal(self) -> NDArray[np.float32]:
        """East, north and up at the point that is seen; NaN for the sky."""
        return self._channel("normal")

    @property
    def position(self) -> NDArray[np.float64]:
        """Of that point, in the coordinates of `camera.position`; NaN for the sky."""
        return self._channel("position")

    @property
    def label(self) -> NDArray[np.uint16]:
        """0 sky, 1 ground, 2 water, 3 invented rock, 4 scattered, 5 void, and from 100 each `[[model]]` in order."""
        return self._channel("label")[..., 0]

    @property
    def radiance(self) -> NDArray[np.float32]:
        """Linear red, green and blue as I/F."""
        return self._channel("radiance")

    @property
    def counts(self) -> NDArray[np.uint16]:
        """Red, green and blue as the scene's `[sensor]` counts them."""
        return self._channel("counts")

    @property
    def camera(self) -> dict[str, Any]:
        """As it was drawn: `size`, `K`, `distortion`, `position`, `orientation` and `sun`, among others."""
        return json.loads(self._picture.camera())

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

"""A terrain: its ground, its pictures and its measures."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _values
from ._native import InputError
from ._shot import Shot
from ._values import Numbers, Path, Settings


class Hits(NamedTuple):
    """Where rays first meet the ground."""

    distance: Numbers
    """Metres; infinite for a miss."""
    position: Numbers
    """x, y and height on the last axis; NaN for a miss."""


class Profile(NamedTuple):
    """Heights along a line, as the columns of `tharsis profile`."""

    distance: Numbers
    x: Numbers
    y: Numbers
    height: Numbers


class Terrain:
    """From `open` or `from_array`. Any thread may use it.

    x and y are as `tharsis probe` takes them: longitude and latitude wherever the terrain is georeferenced, and else metres
    east and north. With `drawn=True`, the ground is that of the pictures, with its invented relief and exaggeration.
    """

    def __init__(self, native: _native.Terrain) -> None:
        self._opened: _native.Terrain | None = native

    def info(self) -> dict[str, Any]:
        """What `tharsis info --json` prints, such as its `shape`, `size`, `spacing`, `corners` and `height_range`."""
        return json.loads(self._native.info())

    def height(self, x: ArrayLike, y: ArrayLike, *, drawn: bool = False) -> Numbers:
        """Metres, in the shape that x and y broadcast to. NaN where there is no data."""
        points = _points(x, y)
        return self._native.heights(points.ravel(), bool(drawn)).reshape(points.shape[:-1])[()]

    def normal(self, x: ArrayLike, y: ArrayLike, *, drawn: bool = False) -> Numbers:
        """Unit vectors, with east, north and up on the last axis."""
        points = _points(x, y)
        return self._native.normals(points.ravel(), bool(drawn)).reshape(*points.shape[:-1], 3)

    def ray(self, origin: ArrayLike, direction: ArrayLike, *, drawn: bool = False) -> Hits:
        """An origin is x, y and a height. A direction is east, north and up there. The two broadcast."""
        both = _values.broadcast(_values.rows(origin, "origin", 3), _values.rows(direction, "direction", 3))
        rays = np.concatenate(both, axis=-1)
        hits = self._native.rays(rays.ravel(), bool(drawn)).reshape(*rays.shape[:-1], 4)
        return Hits(hits[..., 0][()], hits[..., 1:])

    def patch(self, x: float, y: float, spacing: float, size: ArrayLike, *, drawn: bool = False) -> Numbers:
        """A height field of `size` columns and rows round a point, `spacing` metres apart, with row 0 in the north.

        Heights count from the level plane at height 0 under that point, so on a body they fall with its curve.
        """
        columns, rows = _values.columns_and_rows(size)
        return self._native.patch([x, y], spacing, [columns, rows], bool(drawn)).reshape(rows, columns)

    def render(
        self,
        *,
        size: ArrayLike | None = None,
        channels: str | Iterable[str] = ("color",),
        time: float | None = None,
        settings: Settings | None = None,
        **camera: Any,
    ) -> Shot:
        """Draw the scene's camera, with any keys of `[camera]` changed, such as position, heading, pitch and fov.

        `settings` are other keys, for this picture alone. At a `time`, a camera with no position follows the scene's path.
        A position is drawn exactly as it is given, and refused if it lies under the ground. Its height counts from the
        ground only with `above_ground=True` in the same call. On a region it is metres, unless `in_degrees=True`.
        """
        names = channels.split(",") if isinstance(channels, str) else list(channels)
        size_px = None if size is None else _values.columns_and_rows(size)
        keys = _values.camera_as_json(camera)
        return Shot(self._native.render(keys, size_px, time, names, _values.settings_as_json(settings)))

    def profile(self, points: ArrayLike, *, step: float | None = None) -> Profile:
        """Along a line through rows of x and y. Without a step, there is a height at each edge of a cell.

        With one, each leg is cut into equal parts of about that many metres.
        """
        return Profile(*self._native.profile(_values.rows(points, "points", 2).ravel(), step).reshape(-1, 4).T)

    def measure(self, corners: ArrayLike, *, base: float | None = None, against: Path | None = None) -> dict[str, Any]:
        """The area, heights and volumes inside a polygon, by the names of the columns of `tharsis measure --within`."""
        figures = self._native.measure(_values.rows(corners, "corners", 2).ravel(), None, base, against)
        return {name: value for name, value in json.loads(figures)[0].items() if name not in ("feature", "name")}

    def measure_within(
        self, polygons: Path, *, base: float | None = None, against: Path | None = None
    ) -> list[dict[str, Any]]:
        """The same for each polygon of a vector file."""
        return json.loads(self._native.measure(np.empty(0), polygons, base, against))

    def export(self, path: Path, what: str = "height", **options: Any) -> str:
        """Write a GeoTIFF or a mesh, and return a line that describes it.

        The options are those of `tharsis export`, as in `bounds=(w, s, e, n)` or `eye_height=2`. `--from` is `from_`.
        """
        words = [f"--output={os.fspath(path)}", f"--what={what}"]
        for name, value in json.loads(_values.keys_as_json(options)).items():
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            words.append(f"--{name.rstrip('_').replace('_', '-')}={text}")
        return self._native.export(words)

    def close(self) -> None:
        """Free its GPU, its threads and its files now, rather than when it is collected."""
        self._opened = None

    def __enter__(self) -> Terrain:  # noqa: PYI034 (Python 3.10 has no Self.)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _native(self) -> _native.Terrain:
        if self._opened is None:
            raise InputError("the terrain is closed")
        return self._opened


def _points(x: ArrayLike, y: ArrayLike) -> Numbers:
    return np.stack(_values.broadcast(_values.numbers(x, "x"), _values.numbers(y, "y")), axis=-1)


def open(source: Path = "builtin:mars", *, settings: Settings | None = None, cache: Path | None = None) -> Terrain:
    """Open a scene, an elevation file, a store, a URL, "builtin:mars" or "builtin:moon".

    `settings` are keys of a scene, as in {"sun.elevation": 10}. `cache` is a folder for imports and downloads.
    For a mosaic, name its folder, or set "terrain.source" to a list of files.
    """
    return Terrain(_native.Terrain.open(source, _values.settings_as_json(settings), cache))


def from_array(
    heights: ArrayLike,
    *,
    spacing: float | None = None,
    crs: object = None,
    transform: Any = None,
    settings: Settings | None = None,
    cache: Path | None = None,
) -> Terrain:
    """Make a terrain of a copy of rows x columns of metres. NaN or a mask marks a void.

    Give the `spacing` in metres, with row 0 in the north. Or give a `crs` and a `transform`, which is rasterio's Affine or
    GDAL's six numbers. With no `crs`, or with "local", x and y count from the south-west sample.
    """
    array = _values.numbers(heights, "heights", np.float32)
    # rasterio reads a file of one band so.
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 2:
        raise InputError(f"heights has the shape {array.shape}; give rows x columns")
    if np.ndim(spacing or 0) > 0:
        raise InputError("spacing is one number; for cells that are not square, give a transform")
    if spacing is not None and transform is not None:
        raise InputError("spacing and transform both give the scale; leave one out")
    placing = {"terrain.spacing": spacing, "terrain.crs": _crs_text(crs)}
    keys = {**(settings or {}), **{key: value for key, value in placing.items() if value is not None}}
    size = array.shape[::-1]
    return Terrain(
        _native.Terrain.from_array(array.ravel(), size, _gdal_order(transform), _values.settings_as_json(keys), cache)
    )


def _crs_text(crs: object) -> str | None:
    if isinstance(crs, int | np.integer):
        return f"EPSG:{crs}"
    return None if crs is None else str(crs)


def _gdal_order(transform: Any) -> list[float] | None:
    if transform is None:
        return None
    if hasattr(transform, "to_gdal"):
        return list(transform.to_gdal())
    six = _values.numbers(transform, "transform")
    # An Affine's numbers, for a map with north up, have their zeros in other places than GDAL's.
    if six.shape != (6,) or six[1] == six[3] == 0:
        raise InputError("transform must be an Affine, or GDAL's (west, cell width, 0, north, 0, -cell height)")
    return six.tolist()

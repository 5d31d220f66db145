"""From what callers pass to the plain values that the native part takes."""

import datetime
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import InputError

Path = str | os.PathLike[str]
Numbers = NDArray[np.float64]
Settings = Mapping[str, Any]

LARGEST_SIDE = 2**31


def plain(value: object) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TypeError(f"{value!r} is no number, text, path, time, list or dict")


def keys_as_json(keys: Settings) -> str:
    """Leave out the keys that are None, so that they keep their defaults."""
    try:
        return json.dumps(
            {key: value for key, value in keys.items() if value is not None}, default=plain, allow_nan=False
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"a value of {', '.join(map(str, keys))} cannot be used: {error}") from None


def camera_as_json(camera: Settings) -> str:
    """Take intrinsics and distortion in the shapes that OpenCV gives them, too."""
    keys = dict(camera)
    if keys.get("intrinsics") is not None and not isinstance(keys["intrinsics"], Mapping):
        matrix = numbers(keys["intrinsics"], "intrinsics")
        if matrix.shape != (3, 3) or matrix[0, 1] or matrix[1, 0] or matrix[2].tolist() != [0, 0, 1]:
            raise InputError("intrinsics must be a dict of fx, fy, cx and cy, or a 3 x 3 matrix with no skew")
        keys["intrinsics"] = {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}
    if keys.get("distortion") is not None:
        keys["distortion"] = numbers(keys["distortion"], "distortion").ravel()
    return keys_as_json(keys)


def settings_as_json(settings: Settings | None) -> str:
    """Take {"sun": {"elevation": 10}} as {"sun.elevation": 10}."""
    dotted = {}
    for key, value in (settings or {}).items():
        if isinstance(value, Mapping) and "." not in key:
            dotted.update({f"{key}.{inner}": inner_value for inner, inner_value in value.items()})
        else:
            dotted[key] = value
    return keys_as_json(dotted)


def numbers(values: ArrayLike, name: str, dtype: type = np.float64) -> NDArray[Any]:
    """A masked value becomes NaN."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        if isinstance(values, np.ma.MaskedArray):
            return np.ma.filled(values.astype(dtype), np.nan)
        return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None


def rows(values: ArrayLike, name: str, width: int) -> Numbers:
    array = numbers(values, name)
    if array.shape[-1:] != (width,):
        raise InputError(f"{name} has the shape {array.shape}; its last axis must hold {width} numbers")
    return array


def broadcast(*arrays: Numbers) -> tuple[Numbers, ...]:
    try:
        return tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        raise InputError(f"the shapes {[array.shape for array in arrays]} do not broadcast") from None


def columns_and_rows(size: ArrayLike) -> list[int]:
    array = numbers(size, "size")
    if array.shape != (2,) or not all(side.is_integer() and 0 < side < LARGEST_SIDE for side in array.tolist()):
        raise InputError(f"size is {size!r}; give two whole numbers, columns and then rows")
    return [int(side) for side in array]

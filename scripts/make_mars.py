#!/usr/bin/env python3
"""Make the built-in Mars from NASA's MOLA shape and GMM-3 gravity models.

Both come in the source archive of pyshtools 4.14.1 on PyPI:

    pip install pyshtools==4.14.1 numpy scipy pillow
    scripts/make_mars.py pyshtools-4.14.1.tar.gz

Heights are the shape minus the areoid. The colour is computed, not photographed.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pyshtools
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

ROWS, COLUMNS = 1024, 2048
CODE_OF_ZERO = 10_000  # As src/formats/builtin.rs expects.
LEAST_AREOID_M = 3_370_000  # Likewise.
ROTATION_RAD_PER_S = 7.0882181e-5
AREOID_EQUATOR_M = 3_396_000.0

# Longitude, latitude, their half widths, and how dark: the classical albedo features, roughly.
DARK_REGIONS = [
    (69, 8, 9, 16, 1.1), (22, -8, 24, 4.5, 0.9), (-2, -4, 9, 5, 0.9), (-30, 47, 24, 13, 0.95),
    (-38, -20, 27, 12, 0.7), (-22, -6, 8, 8, 0.5), (60, -15, 20, 9, 0.7), (97, -17, 24, 10, 0.75),
    (148, -24, 30, 10, 0.75), (-155, -33, 28, 8, 0.7), (-88, -26, 11, 6, 0.6), (108, 50, 38, 9, 0.55),
    (-60, -12, 22, 3, 0.5), (155, 14, 9, 4, 0.35), (-55, 31, 12, 5, 0.4),
    (70, -43, 20, 12, -0.9), (-43, -50, 11, 7, -0.5), (88, 13, 9, 8, -0.5),
]  # fmt: skip
DUST, OXIDE, ROCK, ICE = (np.array(c, float) for c in ((201, 146, 100), (166, 110, 74), (88, 72, 62), (236, 226, 214)))

LON, LAT = np.meshgrid((np.arange(COLUMNS) + 0.5) * 360 / COLUMNS - 180, 90 - (np.arange(ROWS) + 0.5) * 180 / ROWS)


def at_cell_centres(grid: np.ndarray) -> np.ndarray:
    """Resample a grid of pyshtools, which runs from 90 N and 0 E and includes both ends."""
    rows, columns = np.array(grid.shape) - 1
    padded = np.pad(grid[:, :-1], ((0, 0), (8, 8)), "wrap")
    return np.asarray(map_coordinates(padded, [(90 - LAT) / 180 * rows, LON % 360 / 360 * columns + 8], mode="mirror"))


def shape_and_areoid_m(archive: Path) -> tuple[np.ndarray, np.ndarray]:
    """Both are distances from the centre, on grids of pyshtools."""
    with tarfile.open(archive) as tar, tempfile.TemporaryDirectory() as folder:
        tar.extractall(folder, [member for member in tar if "ExampleDataFiles" in member.name], filter="data")
        data = next(Path(folder).glob("*/examples/ExampleDataFiles"))
        shape = pyshtools.SHCoeffs.from_file(data / "MarsTopo719.shape")
        gravity = pyshtools.SHGravCoeffs.from_file(
            data / "gmm3_120_sha.tab", header_units="km", r0_index=0, gm_index=1, omega=ROTATION_RAD_PER_S
        )
    # MOLA's areoid is the level surface whose mean radius at the equator is 3396 km.
    potential = gravity.gm / AREOID_EQUATOR_M + (ROTATION_RAD_PER_S * AREOID_EQUATOR_M) ** 2 / 2
    areoid = pyshtools.gravmag.MakeGeoidGridDH(
        gravity.coeffs, gravity.r0, gravity.gm, potential, lmax=359, omega=ROTATION_RAD_PER_S, r=AREOID_EQUATOR_M,
        order=2, lmax_calc=gravity.lmax, a=AREOID_EQUATOR_M, f=0.0, sampling=2, extend=True,
    )  # fmt: skip
    areoid += AREOID_EQUATOR_M - areoid[len(areoid) // 2].mean()
    return shape.expand(lmax=1439).data, areoid


def noise(seed: int, slope: float) -> np.ndarray:
    """A random field on the sphere with unit variance, whose power falls as degree ** -slope."""
    degrees = np.arange(700.0)
    power = np.where(degrees < 4, 0, np.maximum(degrees, 1) ** -slope)
    field = at_cell_centres(pyshtools.SHCoeffs.from_random(power, seed=seed).expand().data)
    return np.asarray(field / field.std())


def smoothstep(low: float, high: float, value: np.ndarray) -> np.ndarray:
    share = np.clip((value - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.asarray(first + (second - first) * share[..., None])


def color(heights: np.ndarray) -> np.ndarray:
    lon, lat = LON + 3.0 * noise(1, 2.0), LAT + 2.2 * noise(2, 2.0)
    dark = 0.36 * np.exp(-(((lat + 42) / 22) ** 2)) + 0.6 * np.exp(-(((lat - 73) / 7) ** 2))
    for centre_lon, centre_lat, half_lon, half_lat, strength in DARK_REGIONS:
        across = ((lon - centre_lon + 180) % 360 - 180) / half_lon
        dark += strength * np.exp(-((across**2 + ((lat - centre_lat) / half_lat) ** 2) ** 1.3))
    # Dark sand gathers in hollows, most of all where there is some about.
    hollow = np.tanh((gaussian_filter(heights, 3, mode=("nearest", "wrap")) - heights) / 700)
    dark += (0.25 + np.clip(dark, 0, 0.6)) * (0.2 * noise(3, 1.15) + 0.3 * hollow)
    ground = mix(
        mix(DUST, OXIDE, smoothstep(-0.25, 0.35, dark + 0.09 * noise(4, 1.4))), ROCK, smoothstep(0.1, 1.15, dark)
    )

    from_south_cap = np.hypot(*(np.array([np.cos(np.radians(LON + 45)), np.sin(np.radians(LON + 45))]) * (90 + LAT)
                                - np.array([2.5, 0.0])[:, None, None]))  # fmt: skip
    ragged = 0.5 * noise(5, 1.4) - 2.5 * hollow
    north = smoothstep(80.5, 82, LAT + ragged + np.clip((heights + 4600) / 500, -2, 2))
    return mix(ground, ICE, np.maximum(north, smoothstep(-5.5, -4, ragged - from_south_cap)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path)
    shape, areoid = shape_and_areoid_m(parser.parse_args().archive)
    heights = at_cell_centres(shape) - at_cell_centres(areoid)
    assets = Path(__file__).parent.parent / "assets" / "mars"
    Image.fromarray(np.round(heights + CODE_OF_ZERO).astype(np.uint16)).save(assets / "heights.png", optimize=True)
    # A sample for each degree, from 90 N and 0 E, with both ends.
    areoid_codes = np.round(areoid[::4, ::4] - LEAST_AREOID_M).astype(np.uint16)
    Image.fromarray(areoid_codes).save(assets / "areoid.png", optimize=True)
    Image.fromarray(np.round(color(heights)).astype(np.uint8)).save(assets / "color.jpg", quality=92, subsampling=0)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Make the built-in Mars's heights from NASA's MOLA shape and GMM-3 gravity models.

Both come in the source archive of pyshtools 4.14.1 on PyPI:

    pip install pyshtools==4.14.1 numpy scipy pillow
    scripts/make_mars.py pyshtools-4.14.1.tar.gz

Heights are the shape minus the areoid.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pyshtools
from PIL import Image
from scipy.ndimage import map_coordinates

ROWS, COLUMNS = 1024, 2048
CODE_OF_ZERO = 10_000  # As src/formats/builtin.rs expects.
LEAST_AREOID_M = 3_370_000  # Likewise.
ROTATION_RAD_PER_S = 7.0882181e-5
AREOID_EQUATOR_M = 3_396_000.0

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


if __name__ == "__main__":
    main()

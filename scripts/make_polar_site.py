"""Writes a made-up DEM of the Moon's south pole, 20 km wide, as an ESRI grid with its .prj. It needs numpy.

python3 scripts/make_polar_site.py site.asc [SIDE]
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]

WIDTH_M = 20_480.0
CRATER_COUNT = 600

PRJ = (
    'PROJCS["Moon south polar",GEOGCS["Moon",DATUM["Moon",SPHEROID["Moon",1737400,0]],PRIMEM["Reference",0],'
    'UNIT["Degree",0.0174532925199433]],PROJECTION["Stereographic_South_Pole"],PARAMETER["False_Easting",0],'
    'PARAMETER["False_Northing",0],PARAMETER["Central_Meridian",0],PARAMETER["Standard_Parallel_1",-90],'
    'UNIT["Meter",1]]'
)


def hills(side: int, random: np.random.Generator) -> Field:
    """Fractal ground that is the same at any side, but for its finest detail."""
    heights = np.zeros((side, side))
    east, north = np.meshgrid(*[(np.arange(side) + 0.5) / side] * 2)
    for waves in np.geomspace(0.6, 60.0, 60):
        bearing, phase = random.uniform(0.0, 2.0 * np.pi, 2)
        along = east * np.cos(bearing) + north * np.sin(bearing)
        heights += 55.0 / waves**1.15 * np.sin(2.0 * np.pi * waves * along + phase)
    return heights


def add_crater(heights: Field, centre: Field, radius: float, depth_m: float) -> None:
    """A bowl with a raised rim. The centre and the radius are in cells."""
    low = np.maximum(centre - 3.0 * radius, 0).astype(int)
    high = np.minimum(centre + 3.0 * radius + 1, len(heights)).astype(int)
    rows, columns = np.ogrid[low[0] : high[0], low[1] : high[1]]
    out = np.hypot(rows + 0.5 - centre[0], columns + 0.5 - centre[1]) / radius
    apron = 0.25 * (np.clip(out, 1.0, 3.0) ** -3 - 1 / 27)
    heights[low[0] : high[0], low[1] : high[1]] += depth_m * (np.minimum(out, 1.0) ** 2 - 1.0 + apron)


def main(path: Path, side: int) -> None:
    random = np.random.default_rng(3)
    cell_m = WIDTH_M / side
    heights = hills(side, random)
    add_crater(heights, np.array([0.6, 0.62]) * side, 3200.0 / cell_m, 1100.0)
    for radius_m in 60.0 * random.uniform(0.002, 1.0, CRATER_COUNT) ** -0.5:
        add_crater(heights, random.uniform(0, side, 2), radius_m / cell_m, radius_m * random.uniform(0.08, 0.3))
    header = f"ncols {side}\nnrows {side}\nxllcorner {-WIDTH_M / 2}\nyllcorner {-WIDTH_M / 2}\ncellsize {cell_m}"
    np.savetxt(path, heights, fmt="%.2f", header=header, comments="")
    path.with_suffix(".prj").write_text(PRJ)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 512)

#!/usr/bin/env python3
"""Generate a rough, mountainous 16-bit map from a seed, and a scene with four poses over it.

The heights are a ridged multifractal: each octave of noise is folded into ridges, and is strongest
where the coarser ones are high, so that crests are rough and valleys smooth.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

DEFAULT_SEED = 1
DEFAULT_WINDOW_PX = (1920, 1080)
CELLS = 2048
SPACING_M = 30.0
TOP_M = 3500.0
LARGEST_CODE = 65535

# These shape the relief, and are chosen by eye.
WAVES_ACROSS = (3, 6, 12, 24, 48, 96, 192, 384, 768)
OCTAVE_GAIN = 0.54
BAND_WIDTH_OCTAVES = 0.4
RIDGE_SHARPNESS = 0.45
LEAST_ROUGHNESS = 0.3

# A camera's height counts from the highest ground within this many cells of it.
CLEARED_CELLS = 32


@dataclass(frozen=True)
class Viewpoint:
    name: str
    east_share: float
    north_share: float
    above_ground_m: float
    heading_deg: float
    pitch_deg: float


VIEWPOINTS = (
    Viewpoint("low, across the map", 0.2, 0.25, 1200, 50, -8),
    Viewpoint("above the peaks", 0.7, 0.35, 1600, 320, -10),
    Viewpoint("over the ranges", 0.85, 0.85, 3000, 230, -14),
    Viewpoint("overview", 0.5, 0.03, 10000, 0, -30),
)


def band_of_noise(random: np.random.Generator, waves_across: int) -> np.ndarray:
    """Return noise of about one wavelength, alike in all directions, with a standard deviation of 1."""
    waves_down = np.fft.fftfreq(CELLS, 1 / CELLS)[:, None]
    waves_along = np.fft.rfftfreq(CELLS, 1 / CELLS)[None, :]
    waves = np.maximum(np.hypot(waves_down, waves_along), 1e-3)
    octaves_away = np.log2(waves / waves_across)
    amplitude = np.exp(-0.5 * (octaves_away / BAND_WIDTH_OCTAVES) ** 2)
    phase = random.uniform(0, 2 * np.pi, waves.shape)
    noise = np.fft.irfft2(amplitude * np.exp(1j * phase))
    return noise / noise.std()


def height_codes(seed: int) -> np.ndarray:
    """Return CELLS + 1 samples a side, north row first, which span all 16 bits."""
    random = np.random.default_rng(seed)
    heights = np.zeros((CELLS, CELLS))
    roughness = np.ones((CELLS, CELLS))
    for octave, waves_across in enumerate(WAVES_ACROSS):
        ridges = 1 - np.tanh(RIDGE_SHARPNESS * np.abs(band_of_noise(random, waves_across)))
        heights += OCTAVE_GAIN**octave * roughness * ridges
        roughness = LEAST_ROUGHNESS + (1 - LEAST_ROUGHNESS) * (heights / heights.max()) ** 2
    # The noise repeats, so the first row and column also serve as the last.
    heights = np.pad(heights, (0, 1), "wrap")
    shares = (heights - heights.min()) / np.ptp(heights)
    return np.round(shares * LARGEST_CODE).astype(np.uint16)


def position_m(viewpoint: Viewpoint, codes: np.ndarray) -> list[float]:
    column = round(viewpoint.east_share * CELLS)
    row_from_south = round(viewpoint.north_share * CELLS)
    row = CELLS - row_from_south
    nearby = codes[row - CLEARED_CELLS : row + CLEARED_CELLS, column - CLEARED_CELLS : column + CLEARED_CELLS]
    ground_m = round(int(nearby.max()) / LARGEST_CODE * TOP_M)
    return [column * SPACING_M, row_from_south * SPACING_M, float(ground_m + viewpoint.above_ground_m)]


def scene_text(codes: np.ndarray, source: str, window_px: tuple[int, int]) -> str:
    lines = [
        "[terrain]",
        f'source = "{source}"',
        f"spacing = {SPACING_M}",
        f"height_range = [0.0, {TOP_M}]",
        "",
        "[window]",
        f"size = {list(window_px)}",
        "",
        "[camera]",
        "fov = 60.0",
    ]
    for index, viewpoint in enumerate(VIEWPOINTS):
        lines += [
            "",
            f"[[path]]  # {viewpoint.name}",
            f"time = {5.0 * index}",
            f"position = {position_m(viewpoint, codes)}",
            f"heading = {viewpoint.heading_deg:.1f}",
            f"pitch = {viewpoint.pitch_deg:.1f}",
        ]
    return "\n".join(lines) + "\n"


def write_scene(folder: Path, seed: int, window_px: tuple[int, int]) -> Path:
    """Write ridges.png and ridges.toml into the folder, and return the scene's path."""
    folder.mkdir(parents=True, exist_ok=True)
    codes = height_codes(seed)
    map_file = folder / "ridges.png"
    Image.fromarray(codes).save(map_file, compress_level=1)
    scene_file = folder / "ridges.toml"
    scene_file.write_text(scene_text(codes, map_file.name, window_px))
    return scene_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where ridges.png and ridges.toml go")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    parser.add_argument("--size", type=int, nargs=2, default=DEFAULT_WINDOW_PX, metavar=("WIDTH", "HEIGHT"))
    args = parser.parse_args()
    if args.seed < 0 or min(args.size) < 1:
        parser.error("--seed must not be negative, and --size must be positive")
    print(write_scene(args.folder, args.seed, args.size))


if __name__ == "__main__":
    main()

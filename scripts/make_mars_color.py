"""Makes the built-in Mars's colour from JPL's map of Viking's pictures, and from its own heights.

The map is textures/mars.png of Debian's stellarium-data 0.22.2. It needs numpy, scipy and pillow.

python3 scripts/make_mars_color.py /usr/share/stellarium/textures/mars.png

The map's samples are 42 km apart, and its colours are stretched. So only its brightness is kept. Relief sharpens that,
since dark sand gathers in hollows, and it is then coloured by a palette. The numbers were chosen by eye.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom

Field = NDArray[np.float64]

ASSETS = Path(__file__).parent.parent / "assets" / "mars"

# The map's red, from its darkest ground to its brightest dust, and the sRGB for each.
REDS = [30, 70, 115, 150, 175, 205]
PALETTE = [(72, 64, 60), (92, 77, 68), (130, 96, 74), (167, 115, 80), (189, 134, 92), (208, 157, 113)]
ICE = (238, 230, 220)


def blurred(field: Field, samples: float) -> Field:
    return np.asarray(gaussian_filter(field, samples, mode=("nearest", "wrap")))


def smoothstep(low: float, high: float, value: Field) -> Field:
    share = np.clip((value - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def main(viking: Path) -> None:
    heights = np.asarray(Image.open(ASSETS / "heights.png"), float)
    picture = np.asarray(Image.open(viking).convert("RGB"), float)
    factor = len(heights) // len(picture)
    wrapped = np.pad(picture, ((0, 0), (4, 4), (0, 0)), "wrap")
    red, blue = (
        zoom(wrapped[..., band], factor, mode="nearest", grid_mode=True)[:, 4 * factor : -4 * factor] for band in (0, 2)
    )
    latitude = 90 - (np.arange(len(heights))[:, None] + 0.5) * 180 / len(heights)

    fine_hollow = np.tanh((blurred(heights, 1.5) - heights) / 350)
    wide_hollow = np.tanh((blurred(heights, 5) - heights) / 900)
    hollow = 0.6 * fine_hollow + 0.4 * wide_hollow

    # The ice is found first, so that it does not brighten the ground beside it.
    iciness = np.clip((blue - 75) / 140, 0, 1) * smoothstep(68, 74, abs(latitude))
    red = np.minimum(red, 205) - 45 * iciness
    red += 0.7 * (red - blurred(red, 4))
    has_sand_about = smoothstep(175, 110, blurred(red, 6))
    red -= hollow * (13 + 30 * has_sand_about)

    ground = np.stack([np.interp(red, REDS, band) for band in zip(*PALETTE)], axis=-1)
    ice = smoothstep(0.3, 0.75, iciness - 1.2 * fine_hollow * smoothstep(0.0, 0.3, iciness))
    color = ground + (np.array(ICE) - ground) * ice[..., None]
    Image.fromarray(np.round(color).astype(np.uint8)).save(ASSETS / "color.jpg", quality=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

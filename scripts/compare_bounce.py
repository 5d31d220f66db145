#!/usr/bin/env python3
"""One bounce of sunlight in a lunar crater, against Mitsuba's path tracer.

    pip install . mitsuba pillow
    python3 scripts/compare_bounce.py

The crater is a bowl with a raised rim and rough ground, all of one Lambert albedo. Both look straight down.
"""

import tempfile
from pathlib import Path

import mitsuba
import numpy as np
import tharsis
from PIL import Image

SAMPLES = 257
SPACING_M = 4.0
RADIUS_M = 350.0
GREY = 100
ALBEDO = ((GREY / 255 + 0.055) / 1.055) ** 2.4
SIDE_PX = 192
FOV_DEG = 30.0
MIDDLE_M = (SAMPLES - 1) * SPACING_M / 2
EYE = [MIDDLE_M, MIDDLE_M, 1700.0]


def crater() -> np.ndarray:
    """Heights, with row 0 in the north. It is a fifth as deep as it is wide, as fresh ones are."""
    y, x = np.mgrid[:SAMPLES, :SAMPLES] * SPACING_M - MIDDLE_M
    radii = np.hypot(x, y) / RADIUS_M
    heights = RADIUS_M * np.where(radii < 1, 0.4 * radii**2 - 0.33, 0.07 / np.maximum(radii, 1) ** 3)
    random = np.random.default_rng(1)
    for wavelength_m in np.geomspace(30, 300, 24):
        bearing, phase = random.uniform(0, 2 * np.pi, 2)
        along_m = x * np.cos(bearing) + y * np.sin(bearing)
        heights += 0.004 * wavelength_m * np.sin(2 * np.pi * along_m / wavelength_m + phase)
    return heights


def drawn(heights: np.ndarray, elevation_deg: float, folder: Path) -> np.ndarray:
    Image.new("RGB", (2, 2), (GREY,) * 3).save(folder / "grey.png")
    settings = {
        "terrain.color": str(folder / "grey.png"),
        "view": {"atmosphere": "none", "materials": False, "reflectance": "lambert"},
        "sun": {"azimuth": 90, "elevation": elevation_deg},
    }
    terrain = tharsis.from_array(heights, spacing=SPACING_M, settings=settings)
    shot = terrain.render(position=EYE, pitch=-90, fov=FOV_DEG, size=(SIDE_PX, SIDE_PX), channels="radiance")
    return shot.radiance[..., 1]


def traced(heights: np.ndarray, elevation_deg: float, bounces: int) -> np.ndarray:
    rows, columns = np.mgrid[:SAMPLES, :SAMPLES]
    corners = (rows * SAMPLES + columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = corners + np.array([[0, SAMPLES, 1], [1, SAMPLES, SAMPLES + 1]])
    vertices = np.stack([columns * SPACING_M, rows[::-1] * SPACING_M, heights], -1)
    properties = mitsuba.Properties()
    properties["bsdf"] = mitsuba.load_dict({"type": "diffuse", "reflectance": ALBEDO})
    mesh = mitsuba.Mesh("ground", SAMPLES**2, faces.size // 3, props=properties)
    buffers = mitsuba.traverse(mesh)
    buffers["vertex_positions"] = vertices.astype(np.float32).ravel()
    buffers["faces"] = faces.astype(np.uint32).ravel()
    buffers.update()

    elevation = np.radians(elevation_deg)
    film = {"type": "hdrfilm", "width": SIDE_PX, "height": SIDE_PX, "rfilter": {"type": "box"}}
    to_world = mitsuba.ScalarTransform4f().look_at(origin=EYE, target=[*EYE[:2], 0], up=[0, 1, 0])
    scene = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 2 + bounces},
        "sensor": {"type": "perspective", "fov": FOV_DEG, "far_clip": 1e5, "to_world": to_world, "film": film},
        # An irradiance of pi makes radiance I/F.
        "sun": {"type": "directional", "direction": [-np.cos(elevation), 0, -np.sin(elevation)], "irradiance": np.pi},
        "ground": mesh,
    }
    return np.array(mitsuba.render(mitsuba.load_dict(scene), spp=256 if bounces else 16))[..., 1]


def in_blocks(picture: np.ndarray) -> np.ndarray:
    """Means of 8 x 8 pixels, which quiet the tracer's own noise."""
    return picture.reshape(SIDE_PX // 8, 8, SIDE_PX // 8, 8).mean(axis=(1, 3))


def main() -> None:
    mitsuba.set_variant("scalar_rgb")
    heights = crater()
    for elevation_deg in (5.0, 15.0, 25.0):
        with tempfile.TemporaryDirectory() as folder:
            ours = drawn(heights, elevation_deg, Path(folder))
        direct, theirs = [traced(heights, elevation_deg, bounces) for bounces in (0, 1)]
        # The tracer's sun is a point, so blocks near the edge of a shadow are left out.
        near_light = sum(np.roll(direct, (y, x), (0, 1)) for y in (-4, 0, 4) for x in (-4, 0, 4))
        in_crater = np.hypot(*(np.mgrid[:SIDE_PX, :SIDE_PX] - SIDE_PX / 2)) < 0.36 * SIDE_PX
        in_shadow = in_blocks(near_light + ~in_crater) == 0
        ours, theirs = in_blocks(ours)[in_shadow], in_blocks(theirs)[in_shadow]
        errors = np.abs(ours / theirs - 1)
        print(
            f"sun {elevation_deg:g} degrees up, {in_shadow.sum()} blocks in shadow: I/F {ours.mean():.3g} against "
            f"{theirs.mean():.3g} ({ours.mean() / theirs.mean() - 1:+.1%}); a block differs by "
            f"{np.median(errors):.1%} in the median, and {errors.max():.1%} at most"
        )


if __name__ == "__main__":
    main()

"""Writes a lander, 5 m across its solar arrays, as glTF. It needs numpy, scipy, pillow and trimesh.

python3 scripts/make_lander.py lander.glb
"""

import sys
from collections.abc import Sequence

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

Point = Sequence[float]

DECK_M = 1.05
DECK_RADIUS_M = 0.85
FOOT_RADIUS_M = 1.45
ARRAY_RADIUS_M = 0.92
TEXTURE_SIDE = 256

random = np.random.default_rng(3)


def crinkles() -> Image.Image:
    """A normal map of foil, which is flat between its creases."""
    seeds = random.random((260, 2))
    texels = np.stack(np.meshgrid(*[np.linspace(0, 1, TEXTURE_SIDE)] * 2), axis=-1)
    apart = np.abs(texels[:, :, None] - seeds)
    nearest = np.linalg.norm(np.minimum(apart, 1 - apart), axis=-1).argmin(axis=-1)
    normals = np.column_stack([random.normal(0, 0.16, (len(seeds), 2)), np.ones(len(seeds))])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return Image.fromarray(np.round(127.5 + 127.5 * normals[nearest]).astype(np.uint8))


def solar_cells() -> Image.Image:
    column, row = np.meshgrid(*[np.arange(TEXTURE_SIDE)] * 2)
    is_gap = (column % 32 < 2) | (row % 16 < 1)
    return Image.fromarray(np.where(is_gap[..., None], [150, 150, 155], [18, 24, 58]).astype(np.uint8))


FOIL = PBRMaterial(baseColorFactor=[1.0, 0.7, 0.25, 1.0], roughnessFactor=0.35, normalTexture=crinkles())
CELLS = PBRMaterial(baseColorTexture=solar_cells(), metallicFactor=0.0, roughnessFactor=0.3)
METAL = PBRMaterial(baseColorFactor=[0.8, 0.8, 0.82, 1.0], roughnessFactor=0.45)
WHITE = PBRMaterial(baseColorFactor=[0.75, 0.75, 0.73, 1.0], metallicFactor=0.0, roughnessFactor=0.6)
BLACK = PBRMaterial(baseColorFactor=[0.02, 0.02, 0.02, 1.0], metallicFactor=0.0, roughnessFactor=0.4)


def add(scene: trimesh.Scene, part: trimesh.Trimesh, material: PBRMaterial) -> None:
    """Parts are built with z up, and textured from whichever side each vertex faces."""
    part = trimesh.graph.smooth_shade(part, angle=np.radians(28), facet_minarea=None)
    facing = np.abs(part.vertex_normals).argmax(axis=1)
    across = np.array([[1, 2], [0, 2], [0, 1]])[facing]
    part.visual = trimesh.visual.TextureVisuals(uv=np.take_along_axis(part.vertices, across, axis=1), material=material)
    scene.add_geometry(part, transform=trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0]))


def rod(start: Point, end: Point, radius_m: float, sides: int = 20) -> trimesh.Trimesh:
    return trimesh.creation.cylinder(radius_m, segment=[start, end], sections=sides)


def box(middle: Point, size_m: Point) -> trimesh.Trimesh:
    return trimesh.creation.box(size_m).apply_translation(middle)


def around(degrees: float, radius_m: float, height_m: float) -> Point:
    return [radius_m * np.cos(np.radians(degrees)), radius_m * np.sin(np.radians(degrees)), height_m]


def add_body(scene: trimesh.Scene) -> None:
    add(scene, rod([0, 0, 0.52], [0, 0, DECK_M - 0.05], 0.72, sides=6), FOIL)
    add(scene, rod([0, 0, DECK_M - 0.05], [0, 0, DECK_M], DECK_RADIUS_M, sides=6), WHITE)
    for degrees in (30, 150, 270):
        foot = around(degrees, FOOT_RADIUS_M, 0.06)
        add(scene, rod(around(degrees, 0.62, 0.95), foot, 0.035), METAL)
        for side in (-35, 35):
            add(scene, rod(around(degrees + side, 0.6, 0.55), foot, 0.018), METAL)
        add(scene, rod(around(degrees, FOOT_RADIUS_M, -0.05), foot, 0.17), METAL)
        add(scene, trimesh.creation.icosphere(2, 0.25).apply_translation(around(degrees + 60, 0.66, 0.68)), METAL)
        add(scene, trimesh.creation.cone(0.09, 0.3, sections=20).apply_translation(around(degrees, 0.4, 0.3)), BLACK)


def add_arrays(scene: trimesh.Scene) -> None:
    for side in (-1, 1):
        x = side * (DECK_RADIUS_M + ARRAY_RADIUS_M - 0.1)
        add(scene, rod([x, 0, DECK_M + 0.02], [x, 0, DECK_M + 0.035], ARRAY_RADIUS_M, sides=10), CELLS)
        add(scene, rod([x, 0, DECK_M], [x, 0, DECK_M + 0.07], 0.08), METAL)
        add(scene, rod([side * 0.6, 0, 0.7], [x, 0, DECK_M], 0.02), METAL)


def add_instruments(scene: trimesh.Scene) -> None:
    add(scene, box([0.25, 0.2, DECK_M + 0.13], [0.45, 0.35, 0.26]), FOIL)
    add(scene, box([-0.3, -0.25, DECK_M + 0.09], [0.3, 0.4, 0.18]), WHITE)
    add(scene, rod([-0.35, 0.35, DECK_M], [-0.35, 0.35, 2.0], 0.025), WHITE)
    add(scene, box([-0.35, 0.35, 2.06], [0.3, 0.14, 0.13]), WHITE)
    for x in (-0.44, -0.26):
        add(scene, rod([x, 0.28, 2.06], [x, 0.25, 2.06], 0.035), BLACK)
    add(scene, rod([0.55, 0.45, DECK_M], [0.55, 0.45, 1.9], 0.008), METAL)
    shoulder, elbow, wrist = [0.35, -0.5, DECK_M + 0.08], [0.6, -1.35, 1.6], [0.75, -2.05, 0.75]
    add(scene, rod(shoulder, elbow, 0.03), WHITE)
    add(scene, rod(elbow, wrist, 0.025), WHITE)
    add(scene, trimesh.creation.icosphere(2, 0.06).apply_translation(elbow), METAL)
    add(scene, box(wrist, [0.13, 0.16, 0.12]), METAL)


def main(path: str) -> None:
    scene = trimesh.Scene()
    add_body(scene)
    add_arrays(scene)
    add_instruments(scene)
    scene.export(path, include_normals=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

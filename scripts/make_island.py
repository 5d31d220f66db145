"""Writes an island, its textures and trees, and a scene that shows them by the sea. It needs numpy, scipy, pillow and trimesh.

python3 scripts/make_island.py island && tharsis island/island.toml
"""

import sys
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[np.float64]

MAP_SIDE = 1025
TEXTURE_SIDE = 512
LOWEST_M = -60.0
HIGHEST_M = 520.0

SCENE = f"""[terrain]
source = "heights.png"
spacing = 4.0
height_range = [{LOWEST_M}, {HIGHEST_M}]
interpolation = "cubic"

[water]
level = 0.0
endless = true

[[material]]
color = "grass.png"
normal = "grass-normal.png"
size = 6.0

[[material]]
color = "forest.png"
normal = "forest-normal.png"
size = 150.0
mask = "woods.png"

[[material]]
color = "sand.png"
normal = "sand-normal.png"
size = 5.0
height = [{2 * LOWEST_M}, 5.0]

[[material]]
color = "rock.png"
normal = "rock-normal.png"
size = 60.0
slope = [37.0, 90.0]

[[scatter]]
source = "pine.glb"
density = 170.0
scale = [0.6, 1.3]
mask = "woods.png"
height = [30.0, 300.0]
slope = [0.0, 37.0]

[[scatter]]
source = "oak.glb"
density = 80.0
scale = [0.6, 1.3]
mask = "woods.png"
height = [6.0, 80.0]
slope = [0.0, 33.0]

[view]
grain = 1.0

[camera]
position = [1500.0, -150.0, 420.0]
heading = 15.0
pitch = -11.0
fov = 45.0

[sun]
azimuth = 275.0
elevation = 24.0
"""

random = np.random.default_rng(7)


def noise(side: int, fewest_waves: float, most_waves: float, falloff: float) -> Field:
    """It tiles, and its standard deviation is 1. Waves are counted across the picture."""
    waves = np.hypot(*np.meshgrid(np.fft.fftfreq(side, 1 / side), np.fft.fftfreq(side, 1 / side)))
    strength = np.maximum(waves, fewest_waves) ** -falloff * np.exp(-((waves / most_waves) ** 2))
    strength *= np.minimum(waves / fewest_waves, 1) ** 2
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=(side, side))) * strength).real
    return field / field.std()


def island_heights_m() -> Field:
    east, north = np.meshgrid(np.linspace(-1, 1, MAP_SIDE), np.linspace(-1, 1, MAP_SIDE))
    inland = 0.68 - np.hypot(east, north) + 0.075 * noise(MAP_SIDE, 3, 90, 2.0)
    # Each finer set of ridges grows only on the crests of the last.
    ridges = np.zeros_like(inland)
    on_crest = np.ones_like(inland)
    for octave in range(6):
        waves = 3 * 2**octave
        ridge = np.exp(-np.abs(noise(MAP_SIDE, waves, waves * 1.3, 1.0)))
        ridges += ridge * on_crest * 0.5**octave
        on_crest = np.clip(0.35 + ridge, 0, 1) * on_crest**0.5
    mountains_m = 420 * np.clip(inland / 0.6, 0, 1) ** 1.15 * (0.3 + 0.42 * ridges)
    return np.clip(np.minimum(inland, 0.05) * 170 + mountains_m, LOWEST_M, HIGHEST_M)


def save(path: Path, shares: Field) -> None:
    Image.fromarray(np.round(np.clip(shares, 0, 1) * 255).astype(np.uint8)).save(path)


def save_texture(folder: Path, name: str, relief: Field, colors: list[list[int]], steepness: float) -> None:
    """The two colours are for low and for high relief."""
    low, high = np.array(colors) / 255
    share = 0.5 + 0.2 * relief + 0.08 * noise(TEXTURE_SIDE, 8, 200, 0.7)
    save(folder / f"{name}.png", low + (high - low) * share[..., None])
    to_right = np.roll(relief, -1, axis=1) - np.roll(relief, 1, axis=1)
    to_top = np.roll(relief, 1, axis=0) - np.roll(relief, -1, axis=0)
    normal = np.stack([-steepness * to_right, -steepness * to_top, np.ones_like(relief)], axis=-1)
    save(folder / f"{name}-normal.png", 0.5 + 0.5 * normal / np.linalg.norm(normal, axis=-1, keepdims=True))


def tree_part(mesh: trimesh.Trimesh, color: list[float]) -> trimesh.Trimesh:
    """Its colour is linear, and differs a little from vertex to vertex."""
    shades = np.array(color) * random.uniform(0.6, 1.4, (len(mesh.vertices), 1))
    return trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=np.round(shades * 255).astype(np.uint8))


def pine_boughs() -> list[trimesh.Trimesh]:
    boughs = []
    for share in np.linspace(0, 1, 9):
        tier = trimesh.creation.cone(3.1 - 2.5 * share, 4.0 - 1.8 * share, sections=14)
        ragged = random.uniform(0.6, 1.15, len(tier.vertices))
        tier.vertices = tier.vertices * np.column_stack([ragged, ragged, np.ones_like(ragged)])
        tier.vertices[:, 2] += 3.0 + 12.0 * share - ragged
        boughs.append(tree_part(tier, [0.025, 0.06, 0.025]))
    return boughs


def oak_boughs() -> list[trimesh.Trimesh]:
    boughs = []
    for _ in range(22):
        clump = trimesh.creation.icosphere(1, random.uniform(1.3, 2.1))
        way = random.normal(size=3)
        middle = way / np.linalg.norm(way) * [3.2, 3.2, 2.6] + [0, 0, 7.5]
        clump.vertices = clump.vertices * random.uniform(0.75, 1.2, (len(clump.vertices), 1)) + middle
        boughs.append(tree_part(clump, [0.06, 0.11, 0.025]))
    return boughs


def save_tree(path: Path, boughs: list[trimesh.Trimesh]) -> None:
    """It is built with z up. Its trunk goes into the ground, so that it stands on a slope too."""
    trunk = trimesh.creation.cylinder(0.3, segment=[[0, 0, -1.5], [0, 0, 7.0]], sections=6)
    tree = sum(boughs, tree_part(trunk, [0.07, 0.045, 0.03]))
    colors = getattr(tree.visual, "vertex_colors")  # noqa: B009
    tree.visual = trimesh.visual.TextureVisuals(material=trimesh.visual.material.PBRMaterial(metallicFactor=0.0))
    tree.visual.vertex_attributes["color"] = colors
    tree.apply_transform(trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0]))
    tree.export(path, include_normals=True)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    heights_m = island_heights_m()
    codes = (heights_m - LOWEST_M) / (HIGHEST_M - LOWEST_M) * 65535
    Image.fromarray(np.round(codes).astype(np.uint16)).save(folder / "heights.png")
    save(folder / "woods.png", 3 * (noise(MAP_SIDE, 8, 300, 1.3) + 1.1 - np.abs(heights_m - 90) / 65))

    save_texture(folder, "grass", noise(TEXTURE_SIDE, 4, 200, 0.8), [[66, 92, 40], [132, 146, 70]], 0.4)
    save_texture(folder, "forest", noise(TEXTURE_SIDE, 26, 50, 1.0), [[18, 40, 20], [62, 96, 44]], 0.9)
    save_texture(folder, "sand", noise(TEXTURE_SIDE, 10, 250, 0.9), [[176, 158, 122], [214, 200, 166]], 0.2)
    cracked = noise(TEXTURE_SIDE, 4, 200, 1.6) + 1.5 * np.sqrt(np.abs(noise(TEXTURE_SIDE, 5, 30, 1.5))) - 1.2
    save_texture(folder, "rock", cracked, [[72, 68, 62], [150, 142, 130]], 0.9)
    save_tree(folder / "pine.glb", pine_boughs())
    save_tree(folder / "oak.glb", oak_boughs())
    (folder / "island.toml").write_text(SCENE)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

#!/usr/bin/env python3
"""Score a rendered distance image against the source heights, whatever drew it.

Error: each visible point is moved vertically onto the bilinear source surface, and the
distance it travels on screen is its error in pixels. Holes: sky on a ray that passes under
the map's lowest point, and thin gaps whose ray passes deeper under the surface than the image's
worst error explains. The camera must be above the surface and, on a plane, over the map.
"""

import argparse
import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomllib
from PIL import Image
from scipy.ndimage import map_coordinates

Table = dict[str, Any]

MARS_RADIUS_M = 3_396_190.0
LARGEST_CODE = 65535
MARCH_STEPS = 256
# A pixel is in a gap if it sees this much farther than its neighbours at one of these distances.
GAP_RATIO = 1.02
GAP_WIDTHS_PX = (1, 4)
# A ray must pass this far under the ground before it counts as a hole.
HOLE_MARGIN_PX = 2

# Maps are larger than Pillow expects of a picture.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Score:
    mean_px: float
    p99_px: float
    max_px: float
    holes: int
    # The share of the pixels that show terrain.
    coverage: float
    # Pixels that show a point beyond the map's edge, which has no error.
    off_map: int


class Plane:
    """A 16-bit PNG, row 0 north; axes are east, north, up."""

    def __init__(self, source: Path, terrain: Table) -> None:
        low_m, high_m = terrain["height_range"]
        codes_from_south = np.asarray(Image.open(source))[::-1]
        self.heights_m = low_m + codes_from_south * ((high_m - low_m) / LARGEST_CODE)
        self.spacing_m = terrain["spacing"]

    def camera(self, position: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """Return the eye, and east, north and up there as rows."""
        return np.array(position, float), np.eye(3)

    def reach_m(self, eye: np.ndarray) -> float:
        """Return how far a ray is followed in search of ground."""
        return math.hypot(*self.heights_m.shape) * self.spacing_m

    def up(self, points: np.ndarray) -> np.ndarray:
        return np.array([0.0, 0.0, 1.0])

    def rise_m(self, points: np.ndarray) -> np.ndarray:
        """Return how far above each point the surface lies, or NaN off the map."""
        rows = points[:, 1] / self.spacing_m
        columns = points[:, 0] / self.spacing_m
        return map_coordinates(self.heights_m, [rows, columns], order=1, cval=np.nan) - points[:, 2]

    def must_hit(self, eye: np.ndarray, rays: np.ndarray, margin_rad: float) -> np.ndarray:
        """Mark rays that are still over the map when they are the margin under its lowest point."""
        descent = np.maximum(-rays[:, 2] - margin_rad, 1e-12)
        lengths_m = (eye[2] - self.heights_m.min()) / descent
        ends = (eye + rays * lengths_m[:, None])[:, :2] / self.spacing_m
        last_sample = np.array(self.heights_m.shape[::-1]) - 1
        return np.all((ends > 0) & (ends < last_sample), axis=1)


class Globe:
    """A whole-planet grid in metres, cell-centred, from 180 W and 90 N. Its methods are those of Plane."""

    def __init__(self, source: Path, terrain: Table) -> None:
        grid = np.asarray(Image.open(source)).astype(np.float32)
        self.rows, self.columns = grid.shape
        self.heights_m = np.pad(grid, ((0, 0), (1, 1)), "wrap")
        self.radius_m = terrain.get("radius", MARS_RADIUS_M)

    def camera(self, position: list[float]) -> tuple[np.ndarray, np.ndarray]:
        lon = math.radians(position[0])
        lat = math.radians(position[1])
        up = np.array([math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)])
        east = np.array([-math.sin(lon), math.cos(lon), 0.0])
        return up * (self.radius_m + position[2]), np.array([east, np.cross(up, east), up])

    def reach_m(self, eye: np.ndarray) -> float:
        return float(np.linalg.norm(eye))

    def up(self, points: np.ndarray) -> np.ndarray:
        return points / np.linalg.norm(points, axis=1)[:, None]

    def rise_m(self, points: np.ndarray) -> np.ndarray:
        up = self.up(points)
        rows = (0.5 - np.arcsin(up[:, 2]) / np.pi) * self.rows - 0.5
        columns = (np.arctan2(up[:, 1], up[:, 0]) / (2 * np.pi) + 0.5) * self.columns + 0.5
        heights_m = map_coordinates(self.heights_m, [rows, columns], order=1, mode="nearest", output=float)
        return self.radius_m + heights_m - np.linalg.norm(points, axis=1)

    def must_hit(self, eye: np.ndarray, rays: np.ndarray, margin_rad: float) -> np.ndarray:
        lengths_m = np.maximum(-rays @ eye, 0)
        nearest_m = np.linalg.norm(eye + rays * lengths_m[:, None], axis=1)
        return nearest_m < self.radius_m + float(self.heights_m.min()) - margin_rad * lengths_m


Surface = Plane | Globe


class Camera:
    """A pinhole at a pose of the scene, with a unit ray through each pixel's centre."""

    def __init__(self, surface: Surface, pose: Table, fov_deg: float, rows: int, columns: int) -> None:
        self.focal_px = rows / 2 / math.tan(math.radians(fov_deg) / 2)
        self.eye, local_axes = surface.camera(pose["position"])
        self.axes = view_axes(pose) @ local_axes
        right_px, up_px = np.meshgrid(np.arange(columns) + 0.5 - columns / 2, rows / 2 - 0.5 - np.arange(rows))
        self.pixels = np.stack([right_px, up_px], -1)
        rays = np.stack([right_px, up_px, np.full_like(right_px, self.focal_px)], -1) @ self.axes
        self.rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return pixels right of the picture's middle, and above it."""
        local = (points - self.eye) @ self.axes.T
        return local[:, :2] / local[:, 2:] * self.focal_px


def view_axes(pose: Table) -> np.ndarray:
    """Return the camera's right, up and forward as rows, in east, north and up."""
    heading = math.radians(pose["heading"])
    pitch = math.radians(pose["pitch"])
    right = np.array([math.cos(heading), -math.sin(heading), 0.0])
    level = np.array([math.sin(heading), math.cos(heading), 0.0])
    forward = level * math.cos(pitch) + np.array([0.0, 0.0, math.sin(pitch)])
    return np.array([right, np.cross(right, forward), forward])


def thin_gaps(distance_m: np.ndarray) -> np.ndarray:
    """Mark pixels that see farther than those on both sides of them."""
    marked = np.zeros(distance_m.shape, bool)
    for axis in (0, 1):
        for width_px in GAP_WIDTHS_PX:
            sides_m = np.maximum(np.roll(distance_m, width_px, axis), np.roll(distance_m, -width_px, axis))
            marked |= distance_m > sides_m * GAP_RATIO
    return marked


def deepest_px(surface: Surface, camera: Camera, rays: np.ndarray, distance_m: np.ndarray) -> np.ndarray:
    """Return how far under the surface each ray passes, on its way to what it shows."""
    ends_m = np.minimum(distance_m, surface.reach_m(camera.eye))
    deepest = np.zeros(len(rays))
    for step in range(1, MARCH_STEPS):
        # Steps are short near the eye, where a pixel is small.
        along_m = ends_m * (step / MARCH_STEPS) ** 2
        rise_m = surface.rise_m(camera.eye + rays * along_m[:, None])
        deepest = np.fmax(deepest, rise_m / along_m * camera.focal_px)
    return deepest


def count_holes(surface: Surface, camera: Camera, distance_m: np.ndarray, worst_rise_px: float) -> int:
    holes = np.zeros(distance_m.shape, bool)
    sky = ~np.isfinite(distance_m)
    holes[sky] = surface.must_hit(camera.eye, camera.rays[sky], HOLE_MARGIN_PX / camera.focal_px)
    gaps = thin_gaps(distance_m)
    explained_px = 2 * worst_rise_px + HOLE_MARGIN_PX
    holes[gaps] |= deepest_px(surface, camera, camera.rays[gaps], distance_m[gaps]) > explained_px
    return int(holes.sum())


def score(surface: Surface, pose: Table, fov_deg: float, distance_m: np.ndarray) -> Score:
    rows, columns = distance_m.shape
    camera = Camera(surface, pose, fov_deg, rows, columns)
    is_above_surface = surface.rise_m(camera.eye[None])[0] < 0
    if not is_above_surface:
        raise SystemExit("the camera is under the surface or off the map")
    hit = np.isfinite(distance_m)
    if not hit.any():
        raise SystemExit("the image shows no terrain")

    seen = camera.eye + camera.rays[hit] * distance_m[hit, None]
    rise_m = surface.rise_m(seen)
    on_surface = seen + surface.up(seen) * rise_m[:, None]
    error_px = np.linalg.norm(camera.project(on_surface) - camera.pixels[hit], axis=1)
    off_map = np.isnan(error_px)
    error_px = error_px[~off_map]

    # Looking straight down, a height error hardly moves a point on screen, but it does along the ray.
    worst_rise_px = np.nanmax(np.abs(rise_m) / distance_m[hit] * camera.focal_px)
    return Score(
        mean_px=float(error_px.mean()),
        p99_px=float(np.percentile(error_px, 99)),
        max_px=float(error_px.max()),
        holes=count_holes(surface, camera, distance_m, worst_rise_px),
        coverage=float(hit.mean()),
        off_map=int(off_map.sum()),
    )


def read_scene(scene_file: Path) -> Table:
    """Read a scene that states all that the judge needs, and nothing that changes the surface."""
    try:
        scene = tomllib.loads(scene_file.read_text())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {scene_file}: {error}") from error
    terrain = scene.get("terrain", {})
    if "extends" in scene or terrain.keys() & {"overlays", "exaggeration", "detail", "interpolation"}:
        raise SystemExit(f"{scene_file} must be plain: no extends, overlays, exaggeration, detail or interpolation")

    needed = [("terrain", "source"), ("camera", "fov")]
    if terrain.get("shape") != "globe":
        needed += [("terrain", "spacing"), ("terrain", "height_range")]
    for table, key in needed:
        if key not in scene.get(table, {}):
            raise SystemExit(f"{scene_file} must state {table}.{key}")
    poses = scene.get("path", [])
    if not poses or not all(pose.keys() >= {"time", "position", "heading", "pitch"} for pose in poses):
        raise SystemExit(f"{scene_file} must have a [[path]] whose poses state time, position, heading and pitch")
    return scene


def load_surface(scene_file: Path, scene: Table, truth: Path | None = None) -> Surface:
    terrain = scene["terrain"]
    source = truth or scene_file.parent / terrain["source"]
    try:
        return Globe(source, terrain) if terrain.get("shape") == "globe" else Plane(source, terrain)
    except OSError as error:
        raise SystemExit(f"cannot read {source}: {error}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("depth", type=Path, help="float32 .npy, metres along each ray, inf for sky")
    parser.add_argument("--pose", type=int, default=0, help="which [[path]] entry the image shows")
    parser.add_argument("--truth", type=Path, help="source heights, where the scene names a tile store")
    args = parser.parse_args()
    scene = read_scene(args.scene)
    if args.pose not in range(len(scene["path"])):
        parser.error(f"--pose must be from 0 to {len(scene['path']) - 1}")
    try:
        distance_m = np.load(args.depth)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {args.depth}: {error}") from error
    surface = load_surface(args.scene, scene, args.truth)
    print(json.dumps(asdict(score(surface, scene["path"][args.pose], scene["camera"]["fov"], distance_m))))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time Ogre's Terrain component headless (GL3Plus through EGL) at each pose of a scene file.

Ogre chooses the levels of detail, builds the meshes and the normal map, culls and draws. Only its
layered material is replaced, by one light and one albedo.
"""

import argparse
import ctypes
import json
import math
import os
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import Ogre
import Ogre.RTShader
import Ogre.Terrain
import tomllib
from PIL import Image

BATCHES = 5
BATCH_SIZES = (3, 5, 9, 17, 33, 65, 129)
RESOURCE_GROUP = "General"
# The length of a skirt on screen, in pixel errors.
SKIRT_LENGTH = 2.0
VERTEX = """
uniform mat4 transform;
uniform float morph, skirt;
uniform vec4 lod;  // morph weight, next level
in vec2 vertex;    // column, row from the south
in float uv0;      // height
in vec2 uv1;       // height change at the next level, last level with this vertex (99: skirt)
out vec3 surface;
void main() {
    surface = vec3(vertex, uv0);
    if (uv1.y < lod.y) surface.z += uv1.x * lod.x * morph;
    gl_Position = transform * vec4((vertex - CELLS / 2.0) * SPACING, surface.z, 1.0);
    // Skirts are only as long on screen as a crack can be; on the map's edge they would show as walls.
    bool inner = all(greaterThan(vertex, vec2(0.0))) && all(lessThan(vertex, vec2(CELLS)));
    if (inner && uv1.y == 99.0) {
        float drop = skirt * abs(gl_Position.w);
        surface.z -= drop;
        gl_Position -= transform[2] * drop;
    }
}"""
LAMBERT = """
uniform sampler2D normals;
in vec3 surface;
out vec4 colour;
void main() {
    vec2 uv = (vec2(surface.x, CELLS - surface.y) + 0.5) / (CELLS + 1.0);
    vec3 normal = normalize(textureLod(normals, uv, 0.0).xyz * 2.0 - 1.0);
    colour = vec4(vec3(0.6) * max(dot(normal, vec3(-0.48, 0.6, 0.64)), 0.0), 1.0);
}"""
DISTANCE = """
uniform vec3 eye;
in vec3 surface;
out vec4 colour;
void main() { colour = vec4(distance(surface * vec3(SPACING, SPACING, 1.0), eye)); }"""

Table = dict[str, Any]


class ImportSettings(ctypes.Structure):
    """The first fields of Ogre::Terrain::ImportData, which the Python binding leaves opaque."""

    _fields_ = (
        ("alignment", ctypes.c_int),
        ("size", ctypes.c_uint16),
        ("max_batch", ctypes.c_uint16),
        ("min_batch", ctypes.c_uint16),
    )


def gl_finish() -> None:
    lookup = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    lookup.restype = ctypes.c_void_p
    ctypes.CFUNCTYPE(None)(lookup(b"glFinish"))()


def compile_shader(name: str, stage: int, source: str) -> None:
    program = Ogre.GpuProgramManager.getSingleton().createProgram(name, RESOURCE_GROUP, "glsl", stage)
    program.setSource(source)
    program.load()
    if program.hasCompileError():
        raise SystemExit(f"the {name} shader did not compile")


def read_heights_m(scene_file: Path, terrain: Table) -> np.ndarray:
    """Return the map, north row first."""
    image = Image.open(scene_file.parent / terrain["source"])
    if not image.mode.startswith("I") or image.width != image.height or (image.width - 1).bit_count() != 1:
        raise SystemExit("the heightmap must be a square 16-bit grey PNG, 2^k + 1 samples a side")
    low_m, high_m = terrain["height_range"]
    return (low_m + np.asarray(image) * ((high_m - low_m) / 65535)).astype(np.float32)


class Renderer:
    """One Terrain page, a camera, and offscreen targets for shading and for distance."""

    def __init__(self, scene: Table, args: argparse.Namespace) -> None:
        heights_m = read_heights_m(args.scene, scene["terrain"])
        cells = len(heights_m) - 1
        spacing_m = scene["terrain"]["spacing"]
        self.start_engine()
        self.world = self.root.createSceneManager()
        self.load_terrain(heights_m, cells * spacing_m, args)

        self.size = scene["window"]["size"]
        fov = math.radians(scene["camera"]["fov"])
        self.camera = self.world.createCamera("camera")
        self.camera.setFOVy(fov)
        self.camera.setAspectRatio(self.size[0] / self.size[1])
        # To Ogre, 0 means no far plane.
        self.camera.setFarClipDistance(0)
        self.mount = self.world.getRootSceneNode().createChildSceneNode()
        self.mount.attachObject(self.camera)

        header = f"#version 330\nconst float CELLS = {cells}, SPACING = {spacing_m};"
        compile_shader("vertex", Ogre.GPT_VERTEX_PROGRAM, header + VERTEX)
        compile_shader("lambert", Ogre.GPT_FRAGMENT_PROGRAM, header + LAMBERT)
        compile_shader("distance", Ogre.GPT_FRAGMENT_PROGRAM, header + DISTANCE)
        # The first texture of this pass is the normal map.
        self.material_pass = self.terrain.getMaterial().getTechnique(0).getPass(0)
        self.material_pass.setLightingEnabled(False)
        self.material_pass.setVertexProgram("vertex")
        constants = self.material_pass.getVertexProgramParameters()
        automatic = Ogre.GpuProgramParameters
        constants.setNamedAutoConstant("transform", automatic.ACT_WORLDVIEWPROJ_MATRIX)
        constants.setNamedAutoConstant("lod", automatic.ACT_CUSTOM, self.terrain.LOD_MORPH_CUSTOM_PARAM)
        constants.setNamedConstant("morph", float(not args.no_morph))
        pixel_angle = 2 * math.tan(fov / 2) / self.size[1]
        constants.setNamedConstant("skirt", SKIRT_LENGTH * args.pixel_error * pixel_angle)
        self.options.setMaxPixelError(args.pixel_error)
        self.options.setUseRayBoxDistanceCalculation(args.box_distance)
        self.targets = {
            "lambert": self.make_target("lambert", Ogre.PF_BYTE_RGBA),
            "distance": self.make_target("distance", Ogre.PF_FLOAT32_R),
        }

    def start_engine(self) -> None:
        # Without X, Ogre takes the first EGL device.
        os.environ.pop("DISPLAY", None)
        package = Path(Ogre.__file__).parent
        self.logs = Ogre.LogManager()
        self.logs.createLog("ogre", True, False, True)
        self.root = Ogre.Root("", "", "")
        self.root.loadPlugin(str(package / "OGRE" / "RenderSystem_GL3Plus"))
        self.root.setRenderSystem(self.root.getAvailableRenderers()[0])
        self.root.initialise(False)
        self.root.createRenderWindow("host", 16, 16, False).setAutoUpdated(False)
        # Terrain generates its own material while loading, from the shader library in the wheel.
        media = next(path for base in (package.parent, Path(sys.prefix)) for path in base.glob("share/OGRE*/Media"))
        resources = Ogre.ResourceGroupManager.getSingleton()
        for folder in ("Main", "RTShaderLib", "Terrain"):
            resources.addResourceLocation(str(media / folder), "FileSystem", "OgreInternal")
        Ogre.RTShader.ShaderGenerator.initialize()
        resources.initialiseAllResourceGroups()

    def load_terrain(self, heights_m: np.ndarray, extent_m: float, args: argparse.Namespace) -> None:
        self.options = Ogre.Terrain.TerrainGlobalOptions()
        # The binding cannot turn these two maps off. They are baked once and never drawn.
        self.options.setLightMapSize(16)
        self.options.setCompositeMapSize(16)
        self.options.setCompositeMapDistance(1e15)
        # The vertex shader lowers the skirts.
        self.options.setSkirtSize(0)

        self.pages = Ogre.Terrain.TerrainGroup(self.world, Ogre.Terrain.Terrain.ALIGN_X_Y, len(heights_m), extent_m)
        self.pages.setOrigin((extent_m / 2, extent_m / 2, 0))
        settings = ImportSettings.from_address(int(self.pages.getDefaultImportSettings()))
        if settings.size != len(heights_m):
            raise SystemExit("this version of Ogre lays out ImportData differently")
        settings.min_batch = args.min_batch
        settings.max_batch = args.max_batch
        image = Ogre.Image()
        image.loadDynamicImage(heights_m)
        self.pages.defineTerrain(0, 0, image)
        self.pages.loadAllTerrains(True)
        self.terrain = self.pages.getTerrain(0, 0)
        self.terrain.waitForDerivedProcesses()
        self.pages.freeTemporaryResources()

    def make_target(self, name: str, pixel_format: int) -> Ogre.RenderTarget:
        texture = Ogre.TextureManager.getSingleton().createManual(
            name, RESOURCE_GROUP, Ogre.TEX_TYPE_2D, *self.size, 0, pixel_format, Ogre.TU_RENDERTARGET
        )
        target = texture.getBuffer().getRenderTarget()
        target.addViewport(self.camera).setOverlaysEnabled(False)
        return target

    def look(self, pose: Table, shader: str) -> None:
        """Draw one frame; later frames go the same way."""
        for name, target in self.targets.items():
            target.setAutoUpdated(name == shader)
        self.material_pass.setFragmentProgram(shader)
        if shader == "distance":
            self.material_pass.getFragmentProgramParameters().setNamedConstant("eye", Ogre.Vector3(*pose["position"]))
        self.mount.setPosition(*pose["position"])
        self.mount.resetOrientation()
        self.mount.roll(math.radians(-pose["heading"]))
        self.mount.pitch(math.radians(90 + pose["pitch"]))
        # Ogre's depth buffer has 24 bits, so the near plane follows the height above the ground.
        clearance_m = pose["position"][2] - self.terrain.getHeightAtWorldPosition(pose["position"])
        self.camera.setNearClipDistance(max(clearance_m / 10, 0.1))
        self.root.renderOneFrame()

    def wall_ms(self, frames: int) -> float:
        """Return the time of a frame, until the GPU has finished it."""
        gl_finish()
        start = time.perf_counter()
        for _ in range(frames):
            self.root.renderOneFrame()
        gl_finish()
        return (time.perf_counter() - start) * 1e3 / frames

    def measure(self, pose: Table, frames: int) -> Table:
        batch_frames = math.ceil(frames / BATCHES)
        self.look(pose, "lambert")
        # The first batch only warms up.
        self.wall_ms(batch_frames)
        batches = [self.wall_ms(batch_frames) for _ in range(BATCHES)]
        # These count skirts, and the degenerate joins of strips.
        drawn = self.targets["lambert"].getStatistics()
        return {"wall_ms": median(batches), "chunks": drawn.batchCount, "triangles": drawn.triangleCount}

    def write_distances(self, poses: list[Table], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        metres = np.empty(self.size[::-1], np.float32)
        box = Ogre.PixelBox(metres)
        for index, pose in enumerate(poses):
            self.look(pose, "distance")
            self.targets["distance"].copyContentsToMemory(box, box)
            np.save(folder / f"pose_{index:03}.npy", np.where(metres > 0, metres, np.float32("inf")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--pixel-error", type=float, required=True, help="Ogre's max pixel error")
    parser.add_argument("--min-batch", type=int, choices=BATCH_SIZES, default=33, help="vertices a side")
    parser.add_argument("--max-batch", type=int, choices=BATCH_SIZES, default=65, help="vertices a side")
    parser.add_argument("--box-distance", action="store_true", help="measure to each chunk's box, not its centre")
    parser.add_argument("--frames", type=int, default=500, help="timed frames per pose")
    parser.add_argument("--no-morph", action="store_true", help="less error, but LOD changes pop")
    parser.add_argument("--depth-dir", type=Path, help="write pose_NNN.npy distance images here")
    parser.add_argument("--json", type=Path, required=True)
    args = parser.parse_args()
    if min(args.frames, args.pixel_error) <= 0 or args.min_batch > args.max_batch:
        parser.error("--frames and --pixel-error must be positive, and --min-batch at most --max-batch")
    scene = tomllib.loads(args.scene.read_text())

    renderer = Renderer(scene, args)
    report = {
        "peer": f"Ogre {Ogre.__version__} Terrain",
        "renderer": str(renderer.root.getRenderSystem().getCapabilities().getDeviceName()),
        "poses": [renderer.measure(pose, args.frames) for pose in scene["path"]],
    }
    if args.depth_dir:
        renderer.write_distances(scene["path"], args.depth_dir)
    args.json.write_text(json.dumps(report, indent=2) + "\n")
    # Python would free Ogre's objects in an order that crashes.
    os._exit(0)


if __name__ == "__main__":
    main()

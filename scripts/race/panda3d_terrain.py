#!/usr/bin/env python3
"""Time Panda3D's ShaderTerrainMesh headless (EGL) at each pose of a scene file."""

import argparse
import ctypes
import json
import math
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import panda3d.core as p3d
import tomllib
from PIL import Image

BATCHES = 5
NEAR_PLANE_M = 0.1
GL_PRIMITIVES_GENERATED = 0x8C87
GL_QUERY_RESULT = 0x8866
# The node's LOD metric is only right with "gl-coordinate-system default".
CONFIG = """load-display p3headlessgl
gl-version 3 3
gl-coordinate-system default
gl-depth-zero-to-one true
textures-power-2 none
stm-max-views 1
"""
VERTEX = """
uniform struct { sampler2D data_texture; } ShaderTerrainMesh;
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec3 p3d_Vertex;
out vec3 surface;  // column, row from the south, height in 0..1
void main() {
    // Origin in samples, samples per cell, morph weight.
    vec4 chunk = texelFetch(ShaderTerrainMesh.data_texture, ivec2(gl_InstanceID, 0), 0);
    vec2 cell = p3d_Vertex.xy * CHUNK;
    if (MORPH) cell -= mod(cell, 2.0) * smoothstep(0.0, 1.0, chunk.w);
    // Vertices in the power-of-two padding collapse onto the map's edge.
    vec2 at = min(chunk.xy + cell * chunk.z, SAMPLES - 1.0);
    float height = textureLod(heights, (at + 0.5) / SAMPLES, 0.0).r;
    // Skirts hide cracks between chunks; on the map's edge they would show as walls.
    bool inner = all(greaterThan(at, vec2(0.0))) && all(lessThan(at, SAMPLES - 1.0));
    if (inner && p3d_Vertex.z < 0.0) height -= chunk.z * CHUNK / SIDE;
    surface = vec3(at, height);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(at / SIDE, height, 1.0);
}"""
LAMBERT = """
in vec3 surface;
out vec4 colour;
#define TAP(x, y) textureLodOffset(heights, uv, 0.0, ivec2(x, y)).r
void main() {
    vec2 uv = (surface.xy + 0.5) / SAMPLES;
    vec2 fall = vec2(TAP(-1, 0) - TAP(1, 0), TAP(0, -1) - TAP(0, 1));
    vec3 normal = normalize(vec3(fall * METRES.z, 2.0 * METRES.x));
    colour = vec4(vec3(0.6) * max(dot(normal, vec3(-0.48, 0.6, 0.64)), 0.0), 1.0);
}"""
DISTANCE = """
uniform vec3 eye;
in vec3 surface;
out vec4 colour;
void main() { colour = vec4(distance(surface * METRES, eye)); }"""


@dataclass(frozen=True)
class Timing:
    """Of one frame: until it is submitted, and until the GPU has finished it."""

    cpu_ms: float
    wall_ms: float


def gl(name: str, *arguments: Any) -> None:
    """Call a void OpenGL function on the context that Panda3D left current."""
    lookup = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    lookup.restype = ctypes.c_void_p
    ctypes.CFUNCTYPE(None)(lookup(name.encode()))(*arguments)


def height_texture(samples: np.ndarray) -> p3d.Texture:
    """Wrap 16-bit samples, south row first, in a bilinear clamped texture."""
    texture = p3d.Texture("heights")
    texture.setup_2d_texture(*samples.shape[::-1], texture.T_unsigned_short, texture.F_r16)
    texture.set_ram_image(samples.tobytes())
    texture.minfilter = texture.magfilter = p3d.SamplerState.FT_linear
    texture.wrap_u = texture.wrap_v = p3d.SamplerState.WM_clamp
    return texture


def read_samples(source: Path) -> np.ndarray:
    """Return a map's 16-bit samples, south row first."""
    image = Image.open(source)
    if not image.mode.startswith("I"):
        raise SystemExit(f"{source} must be a 16-bit grey PNG")
    return np.asarray(image).astype(np.uint16)[::-1]


def terrain_mesh(samples: np.ndarray, side: int, args: argparse.Namespace) -> p3d.ShaderTerrainMesh:
    rows, columns = samples.shape
    padded = np.pad(samples, ((0, max(side - rows, 0)), (0, max(side - columns, 0))), "edge")
    mesh = p3d.ShaderTerrainMesh()
    mesh.heightfield = height_texture(padded[:side, :side])
    mesh.chunk_size = args.chunk_size
    mesh.target_triangle_width = args.triangle_width
    return mesh


def pinhole_lens(size_px: list[int], vertical_fov_deg: float) -> p3d.PerspectiveLens:
    width_px, height_px = size_px
    film_height = 2 * math.tan(math.radians(vertical_fov_deg) / 2)
    lens = p3d.PerspectiveLens()
    lens.film_size = (film_height * width_px / height_px, film_height)
    lens.focal_length = 1
    return lens


def headless_host(engine: p3d.GraphicsEngine) -> p3d.GraphicsOutput:
    """Make the output that owns the OpenGL context. Nothing is drawn to it."""
    pipe = p3d.GraphicsPipeSelection.get_global_ptr().make_module_pipe("p3headlessgl")
    host = None
    if pipe:
        properties = p3d.FrameBufferProperties.get_default()
        flags = pipe.BF_refuse_window | pipe.BF_fb_props_optional
        host = engine.make_output(pipe, "host", 0, properties, p3d.WindowProperties.size(16, 16), flags)
    if not host:
        raise SystemExit("no headless OpenGL 3.3 context through EGL")
    host.active = False
    return host


class Renderer:
    """A ShaderTerrainMesh, a camera, and offscreen targets for shading and for distance."""

    def __init__(self, scene: dict[str, Any], args: argparse.Namespace) -> None:
        samples = read_samples(args.scene.parent / scene["terrain"]["source"])
        rows, columns = samples.shape
        spacing_m = scene["terrain"]["spacing"]
        self.floor_m, top_m = scene["terrain"]["height_range"]
        relief_m = top_m - self.floor_m
        # The node needs a 2^k square, but only for chunk bounds. Its mesh has 2^k + 1 vertices a
        # side and the shaders read the original samples, so nothing is resampled or lost.
        side = max(1 << (max(rows, columns) - 2).bit_length(), 4 * args.chunk_size)
        self.mesh = terrain_mesh(samples, side, args)
        self.chunk_triangles = 2 * (args.chunk_size + 2) ** 2
        self.extent_m = p3d.Vec3(side * spacing_m, side * spacing_m, relief_m)

        self.root = p3d.NodePath("root")
        self.root.set_attrib(p3d.CullFaceAttrib.make(p3d.CullFaceAttrib.M_cull_clockwise))
        self.root.set_attrib(p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_greater))
        self.root.set_shader_input("heights", height_texture(samples))
        self.root.attach_new_node(self.mesh).set_scale(self.extent_m)
        header = f"""#version 330
            uniform sampler2D heights;
            const bool MORPH = {str(not args.no_morph).lower()};
            const float CHUNK = {args.chunk_size}.0, SIDE = {side}.0;
            const vec2 SAMPLES = vec2({columns}, {rows});
            const vec3 METRES = vec3({spacing_m}, {spacing_m}, {relief_m});"""
        self.lambert_shader = p3d.Shader.make(p3d.Shader.SL_GLSL, header + VERTEX, header + LAMBERT)
        self.distance_shader = p3d.Shader.make(p3d.Shader.SL_GLSL, header + VERTEX, header + DISTANCE)
        self.root.set_shader(self.lambert_shader)

        self.size = scene["window"]["size"]
        self.lens = pinhole_lens(self.size, scene["camera"]["fov"])
        self.camera = self.root.attach_new_node(p3d.Camera("camera", self.lens))

        self.engine = p3d.GraphicsEngine.get_global_ptr()
        self.host = headless_host(self.engine)
        self.shaded = self.make_target(distance=False)
        self.reserve_chunks(min((side // args.chunk_size) ** 2, self.host.get_gsg().max_texture_dimension))

    def make_target(self, distance: bool) -> p3d.GraphicsOutput:
        """Make an RGBA8 or R32F framebuffer with reversed float depth."""
        properties = p3d.FrameBufferProperties()
        if distance:
            properties.set_rgba_bits(32, 0, 0, 0)
        else:
            properties.set_rgba_bits(8, 8, 8, 8)
        properties.float_color = distance
        properties.float_depth = True
        properties.depth_bits = 32
        target = self.engine.make_output(
            self.host.pipe,
            "target",
            1,
            properties,
            p3d.WindowProperties.size(*self.size),
            p3d.GraphicsPipe.BF_refuse_window,
            self.host.get_gsg(),
            self.host,
        )
        target.clear_color = (0, 0, 0, 0)
        target.clear_depth = 0
        target.set_clear_color_active(True)
        target.set_clear_depth_active(True)
        target.make_display_region().camera = self.camera
        return target

    def reserve_chunks(self, capacity: int) -> None:
        """Size the chunk table, all of which the node uploads on every frame."""
        self.capacity = capacity
        p3d.ConfigVariableInt("stm-max-chunk-count").value = capacity
        if not self.mesh.generate():
            raise SystemExit("ShaderTerrainMesh rejected the heightmap or the chunk size")

    def look(self, pose: dict[str, Any]) -> None:
        eye = p3d.Vec3(*pose["position"]) - p3d.Vec3(0, 0, self.floor_m)
        self.camera.set_pos_hpr(eye, p3d.Vec3(-pose["heading"], pose["pitch"], 0))
        # Near and far are swapped, which reverses depth.
        self.lens.set_near_far(eye.length() + self.extent_m.length(), NEAR_PLANE_M)
        self.root.set_shader_input("eye", eye)
        self.engine.render_frame()

    def count_chunks(self, pose: dict[str, Any]) -> int:
        """Ask OpenGL how many triangles one frame submits, skirts included."""
        self.look(pose)
        query = ctypes.c_uint()
        triangles = ctypes.c_uint()
        gl("glGenQueries", 1, ctypes.byref(query))
        gl("glBeginQuery", GL_PRIMITIVES_GENERATED, query)
        self.engine.render_frame()
        gl("glEndQuery", GL_PRIMITIVES_GENERATED)
        gl("glGetQueryObjectuiv", query, GL_QUERY_RESULT, ctypes.byref(triangles))
        chunks, rest = divmod(triangles.value, self.chunk_triangles)
        if rest or not 0 < chunks <= self.capacity:
            raise SystemExit(f"drew {chunks} chunks, room for {self.capacity}: try larger chunks")
        return chunks

    def time_frames(self, frames: int) -> Timing:
        gl("glFinish")
        start = time.perf_counter()
        for _ in range(frames):
            self.engine.render_frame()
        submitted = time.perf_counter()
        gl("glFinish")
        finished = time.perf_counter()
        return Timing(cpu_ms=(submitted - start) * 1e3 / frames, wall_ms=(finished - start) * 1e3 / frames)

    def measure(self, pose: dict[str, Any], frames: int) -> dict[str, Any]:
        chunks = self.count_chunks(pose)
        batch_frames = math.ceil(frames / BATCHES)
        # The first batch only warms up.
        self.time_frames(batch_frames)
        batches = [self.time_frames(batch_frames).wall_ms for _ in range(BATCHES)]
        # With the queue drained before each frame, submission never waits for an earlier one.
        singles = [self.time_frames(1) for _ in range(batch_frames)]
        return {
            "time": pose["time"],
            "wall_ms": median(batches),
            "batch_wall_ms": batches,
            "synced_wall_ms": median(single.wall_ms for single in singles),
            "cpu_ms": median(single.cpu_ms for single in singles),
            "chunks": chunks,
            "triangles": chunks * self.chunk_triangles,
        }

    def write_distances(self, poses: list[dict[str, Any]], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.shaded.active = False  # The chunk table holds one view.
        self.root.set_shader(self.distance_shader)
        texture = p3d.Texture("distance")
        self.make_target(distance=True).add_render_texture(texture, p3d.GraphicsOutput.RTM_copy_ram)
        for index, pose in enumerate(poses):
            self.look(pose)
            metres = np.frombuffer(texture.get_ram_image(), np.float32).reshape(self.size[::-1])[::-1]
            np.save(folder / f"pose_{index:03}.npy", np.where(metres > 0, metres, np.float32("inf")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--triangle-width", type=float, required=True, help="LOD target in pixels")
    parser.add_argument("--chunk-size", type=int, default=32, help="a power of two, 8 or more")
    parser.add_argument("--frames", type=int, default=500, help="timed frames per pose")
    parser.add_argument("--no-morph", action="store_true", help="less error, but LOD changes pop")
    parser.add_argument("--depth-dir", type=Path, help="write pose_NNN.npy distance images here")
    parser.add_argument("--json", type=Path, required=True)
    args = parser.parse_args()
    if min(args.frames, args.triangle_width, args.chunk_size) <= 0:
        parser.error("--frames, --triangle-width and --chunk-size must be positive")
    scene = tomllib.loads(args.scene.read_text())

    p3d.load_prc_file_data("", CONFIG)
    renderer = Renderer(scene, args)
    renderer.reserve_chunks(max(map(renderer.count_chunks, scene["path"])))
    report = {
        "peer": f"Panda3D {p3d.PandaSystem.get_version_string()} ShaderTerrainMesh",
        "renderer": renderer.host.get_gsg().driver_renderer,
        "size": renderer.size,
        "triangle_width": args.triangle_width,
        "chunk_size": args.chunk_size,
        "morph": not args.no_morph,
        "frames": BATCHES * math.ceil(args.frames / BATCHES),
        "poses": [renderer.measure(pose, args.frames) for pose in scene["path"]],
    }
    if args.depth_dir:
        renderer.write_distances(scene["path"], args.depth_dir)
    args.json.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()

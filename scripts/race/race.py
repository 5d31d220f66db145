#!/usr/bin/env python3
"""Frame time at equal image error: Panda3D's ShaderTerrainMesh, Ogre's Terrain, and tharsis beside them.

    pip install numpy scipy pillow panda3d==1.10.16 'ogre-python==14.6.*'
    python3 scripts/race/race.py --tharsis target/release/tharsis

It needs Python 3.12, and Linux with OpenGL 3.3 through EGL on the GPU that tharsis uses.
Ogre also loads libSM, libICE, libX11, libXext and libXrandr, though it opens no window.
Without a scene, it races on the map that make_map.py generates.

Each renderer is swept over its settings. A setting qualifies when, at every pose of the
scene, its 99th-percentile error is within --error pixels (surface_error.py). Holes disqualify
tharsis; a peer's are only reported. A setting's time is wall milliseconds per finished
frame, averaged over the poses. tharsis is compared with the faster peer, each at its best.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import make_map
import numpy as np
import surface_error
from surface_error import Surface, Table

PANDA3D = "panda3d"
OGRE = "ogre"
PEERS = (PANDA3D, OGRE)
THARSIS = "tharsis"
RASTERIZERS = ("hardware", "compute", "batched")
PIXEL_ERRORS = (0.25, 0.5, 1.0)
PANDA3D_WIDTHS_PX = (4, 6, 8, 10, 13, 16, 20)
OGRE_ERRORS_PX = (1.5, 2, 2.5, 3, 3.5, 4, 5)
DEFAULT_SETTINGS = [
    f"gpu.rasterizer={rasterizer};lod.pixel_error={error_px}"
    for rasterizer, error_px in itertools.product(RASTERIZERS, PIXEL_ERRORS)
]


@dataclass(frozen=True)
class Run:
    """One renderer at one setting, timed."""

    renderer: str
    setting: str
    # It holds timings.json, and a distance image of each pose.
    folder: Path


@dataclass(frozen=True)
class Result:
    run: Run
    frame_ms: float
    triangles: float
    # At the worst pose.
    p99_px: float
    holes: int

    def qualifies(self, error_px: float) -> bool:
        is_watertight_enough = self.holes == 0 or self.run.renderer in PEERS
        return self.p99_px <= error_px and is_watertight_enough

    def __str__(self) -> str:
        return (
            f"{self.run.renderer:8} {self.run.setting:52} {self.frame_ms:8.3f} ms {self.triangles:9.0f} triangles"
            f"  p99 {self.p99_px:5.2f} px  {self.holes} holes"
        )


def timings_file(run: Run) -> Path:
    return run.folder / "timings.json"


def distances_file(run: Run, pose_index: int) -> Path:
    return run.folder / f"pose_{pose_index:03}.npy"


def succeeds(run: Run, commands: list[list[object]]) -> bool:
    """Run the commands in turn. If one fails, say why the setting is skipped."""
    print(f"timing {run.renderer} {run.setting}", file=sys.stderr)
    run.folder.mkdir()
    for command in commands:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            reason = done.stderr.strip()[-300:] or f"exit status {done.returncode}"
            print(f"{run.renderer} {run.setting}: skipped: {reason}", file=sys.stderr)
            return False
    return True


def panda3d_sweep(args: argparse.Namespace) -> Iterator[list[str]]:
    for chunk, width_px in itertools.product(args.chunks, args.widths):
        yield ["--chunk-size", str(chunk), "--triangle-width", f"{width_px:g}"]


def ogre_sweep(args: argparse.Namespace) -> Iterator[list[str]]:
    for batch, error_px, flags in itertools.product(args.batches, args.ogre_errors, ([], ["--box-distance"])):
        yield ["--max-batch", str(batch), "--pixel-error", f"{error_px:g}", *flags]


def peer_runs(peer: str, args: argparse.Namespace, scene_file: Path, work: Path) -> Iterator[Run]:
    script = Path(__file__).with_name(f"{peer}_terrain.py")
    sweep = ogre_sweep(args) if peer == OGRE else panda3d_sweep(args)
    for number, (options, flags) in enumerate(itertools.product(sweep, ([], ["--no-morph"]))):
        run = Run(peer, " ".join(options + flags).replace("--", ""), work / f"{peer}-{number}")
        outputs = ["--frames", args.frames, "--depth-dir", run.folder, "--json", timings_file(run)]
        if succeeds(run, [[sys.executable, script, scene_file, *options, *flags, *outputs]]):
            yield run


def tharsis_runs(args: argparse.Namespace, scene_file: Path, scene: Table, work: Path) -> Iterator[Run]:
    binary = args.tharsis.resolve()
    for number, setting in enumerate(args.setting):
        run = Run(THARSIS, setting, work / f"{THARSIS}-{number}")
        options = []
        for pair in [*setting.split(";"), "view.mode=lambert", "lod.morph=true"]:
            options += ["--set", pair]
        commands = [[binary, "bench", scene_file, *options, "--still", args.frames, "--json", timings_file(run)]]
        for index, pose in enumerate(scene["path"]):
            outputs = ["-o", run.folder / "image.png", "--depth", distances_file(run, index)]
            commands.append([binary, "render", scene_file, *options, "--time", pose["time"], *outputs])
        if succeeds(run, commands):
            yield run


def judge(run: Run, surface: Surface, scene: Table) -> Result:
    scores = []
    for index, pose in enumerate(scene["path"]):
        distance_m = np.load(distances_file(run, index))
        rows, columns = distance_m.shape
        if [columns, rows] != scene["window"]["size"]:
            raise SystemExit(f"{run.renderer} {run.setting}: not drawn at the scene's size")
        scores.append(surface_error.score(surface, pose, scene["camera"]["fov"], distance_m))
    timings = json.loads(timings_file(run).read_text())["poses"]
    return Result(
        run,
        frame_ms=mean(pose["wall_ms"] for pose in timings),
        triangles=mean(pose["triangles"] for pose in timings),
        p99_px=max(score.p99_px for score in scores),
        holes=sum(score.holes for score in scores),
    )


def rasterizer_of(setting: str, scene: Table) -> str:
    rasterizer = scene.get("gpu", {}).get("rasterizer", "hardware")
    for pair in setting.split(";"):
        key, _, value = pair.partition("=")
        if key.strip() == "gpu.rasterizer":
            rasterizer = value.strip(" \"'")
    return rasterizer


def print_summary(qualified: list[Result], args: argparse.Namespace, scene: Table) -> None:
    """Print the best time of each rasteriser, and then of each renderer."""
    theirs = [result for result in qualified if result.run.renderer in PEERS]
    fastest_peer = min(theirs, key=lambda result: result.frame_ms, default=None)
    peer_ms = fastest_peer.frame_ms if fastest_peer else None
    ours = [result for result in qualified if result.run.renderer == THARSIS]

    def best_of(results: list[Result]) -> str:
        if not results:
            return "has no qualifying setting"
        best_ms = min(result.frame_ms for result in results)
        speed_up = "" if peer_ms is None else f", speed-up {peer_ms / best_ms:.2f}"
        return f"{best_ms:.3f} ms{speed_up}"

    peer_best = f"{fastest_peer.run.renderer} {peer_ms:.3f} ms" if fastest_peer else "no peer has a qualifying setting"
    print()
    for peer in args.peers:
        print(f"{peer} {best_of([result for result in theirs if result.run.renderer == peer])}")
    if args.tharsis:
        for rasterizer in dict.fromkeys(rasterizer_of(setting, scene) for setting in args.setting):
            its_results = [result for result in ours if rasterizer_of(result.run.setting, scene) == rasterizer]
            print(f"{THARSIS} {rasterizer} {best_of(its_results)}")
        print(f"{peer_best}, {THARSIS} {best_of(ours)}")
    else:
        print(peer_best)
    if peer_ms is None or (args.tharsis and not ours):
        sys.exit(1)


def race(args: argparse.Namespace, scene_file: Path, work: Path) -> None:
    scene = surface_error.read_scene(scene_file)
    if scene["terrain"].get("shape") == "globe" or "size" not in scene.get("window", {}):
        raise SystemExit(f"{scene_file} must be flat, and state window.size")
    surface = surface_error.load_surface(scene_file, scene)

    # All timing ends before judging loads the processors.
    runs = [run for peer in args.peers for run in peer_runs(peer, args, scene_file, work)]
    if args.tharsis:
        runs += tharsis_runs(args, scene_file, scene, work)
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda run: judge(run, surface, scene), runs))

    for result in sorted(results, key=lambda result: (result.run.renderer, result.frame_ms)):
        print(result)
    print_summary([result for result in results if result.qualifies(args.error)], args, scene)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene", type=Path, nargs="?", help="a flat scene with a 16-bit PNG source")
    parser.add_argument("--tharsis", type=Path, help="the binary; without it only the peers run")
    parser.add_argument("--setting", nargs="+", default=DEFAULT_SETTINGS, help="each KEY=VALUE[;KEY=VALUE...]")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--widths", nargs="+", type=float, default=PANDA3D_WIDTHS_PX, help="Panda3D's, in pixels")
    parser.add_argument("--chunks", nargs="+", type=int, default=[32, 64], help="Panda3D's chunk sizes")
    parser.add_argument("--ogre-errors", nargs="+", type=float, default=OGRE_ERRORS_PX, help="its max pixel errors")
    parser.add_argument("--batches", nargs="+", type=int, default=[65, 129], help="Ogre's largest batch sizes")
    parser.add_argument("--error", type=float, default=1.0, help="the most pixels of error that qualify")
    parser.add_argument("--frames", type=int, default=100, help="timed frames a pose")
    parser.add_argument("--jobs", type=int, default=8, help="settings that are judged at once")
    parser.add_argument("--seed", type=int, help="of the generated map")
    parser.add_argument(
        "--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"), help="of the generated scene's window"
    )
    args = parser.parse_args()

    if args.scene and (args.seed is not None or args.size):
        parser.error("--seed and --size are for the generated map; leave them or the scene out")
    if args.tharsis and not args.tharsis.is_file():
        parser.error(f"there is no {args.tharsis}; build it with `cargo build --release`")
    if args.seed is None:
        args.seed = make_map.DEFAULT_SEED
    if args.size is None:
        args.size = make_map.DEFAULT_WINDOW_PX
    if args.seed < 0 or min(args.frames, args.jobs, *args.size) < 1:
        parser.error("--seed must not be negative, and --frames, --jobs and --size must be positive")
    return args


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        scene_file = args.scene or make_map.write_scene(work, args.seed, args.size)
        race(args, scene_file, work)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times the Python package: pictures along a scene's path, each with colour and depth, and a million heights.

Usage: python3 scripts/bench_python.py SCENE.toml [KEY=VALUE ...]     It needs Python 3.11, and a plane with a path.
"""

import sys
import time
from pathlib import Path

import numpy as np
import tomllib

PICTURES = 2000
SIZE = (640, 360)


def main() -> None:
    scene = Path(sys.argv[1])
    settings = tomllib.loads("\n".join(sys.argv[2:]))
    keys = np.array(
        [[*pose["position"], pose["heading"], pose["pitch"]] for pose in tomllib.loads(scene.read_text())["path"]]
    )
    steps = np.linspace(0, len(keys) - 1, PICTURES)
    poses = np.stack([np.interp(steps, np.arange(len(keys)), column) for column in keys.T], axis=1)

    started = time.perf_counter()
    import tharsis  # Here, so that the first picture's time includes it.

    terrain = tharsis.open(scene, settings=settings)
    finished = []
    for *position, heading, pitch in poses:
        terrain.render(position=position, heading=heading, pitch=pitch, size=SIZE, channels=("color", "depth"))
        finished.append(time.perf_counter())
    rate = (PICTURES - 1) / (finished[-1] - finished[0])
    print(f"the first picture after {finished[0] - started:.2f} s, then {rate:.0f} a second")

    x, y = np.random.default_rng(1).uniform(0, keys[:, :2].max(), (2, 1_000_000))
    for drawn in (False, True):
        started = time.perf_counter()
        terrain.height(x, y, drawn=drawn)
        print(f"a million heights, {'drawn' if drawn else 'measured'}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()

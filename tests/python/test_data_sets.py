"""`tharsis render --poses` and `--channels`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

SCENE = """
terrain = { source = "hills.csv", spacing = 2 }
window.size = [48, 32]
gpu.validation = true
view = { atmosphere = "none", samples = 1 }
"""
POSES = "x,y,z,heading,pitch,roll\n30,10,40,0,-40,10\n31,20,9,20,-90,0\n60.5,60,300,225,-80,-170\n"


@pytest.fixture(autouse=True)
def scene(own_folders):
    y, x = np.mgrid[:33, :33]
    np.savetxt("hills.csv", 4 + 3 * np.sin(x / 3) * np.cos(y / 4), delimiter=",")
    Path("scene.toml").write_text(SCENE)
    Path("poses.csv").write_text(POSES)


def render(options, status=0):
    command = [sys.executable, "-m", "tharsis", "render", "scene.toml", *options.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def changed_times():
    return {path.name: path.stat().st_mtime_ns for path in Path("out").iterdir()}


def test_a_pose_alone_equals_that_pose_in_the_table():
    channels = "--channels depth,normal,position,label,radiance,counts --set sensor.bits=10"
    render(f"--poses poses.csv --frames out {channels}")
    camera = "position=[60.5,60,300] heading=225 pitch=-80 roll=-170"
    render(f"-o a.png {channels} " + " ".join(f"--set camera.{key}" for key in camera.split()))
    kinds = {"depth": "f4", "normal": "f4", "position": "f8", "label": "u2", "radiance": "f4", "counts": "u2"}
    for name, kind in kinds.items():
        alone = np.load(f"a.{name}.npy")
        assert alone.dtype == kind and alone.shape == ((32, 48) if name in ("depth", "label") else (32, 48, 3))
        assert np.array_equal(alone, np.load(f"out/00002.{name}.npy"), equal_nan=True), name
    written = json.loads(Path("out/00002.json").read_text())
    assert written["position"] == [60.5, 60, 300] and written["size"] == [48, 32]
    assert_allclose(written["K"], [[16 * 3**0.5, 0, 23.5], [0, 16 * 3**0.5, 15.5], [0, 0, 1]])


def test_a_run_goes_on_where_one_stopped_and_redraws_what_changed():
    render("--poses poses.csv --frames out --channels depth,label --range 0-1")
    before = changed_times()
    Path("out/00001.json").unlink()
    assert "1 of 3 frames are there already" in render("--poses poses.csv --frames out --channels depth,label")
    after = changed_times()
    assert len(after) == 12
    assert {name[:5] for name in after if after[name] != before.get(name)} == {"00001", "00002"}

    Path("poses.csv").write_text(POSES.replace("30,10,40", "30,10,41"))
    assert "2 of 3 frames are there already" in render("--poses poses.csv --frames out --channels depth")
    assert set(after) - set(changed_times()) == {"00000.label.npy"}
    render("-o out/00001.png")
    assert [name for name in changed_times() if name.startswith("00001")] == ["00001.png"]


@pytest.mark.parametrize(
    "row, cause",
    [
        ("30,10,-5,0,0,0", "under the ground"),
        ("30,10,40,0,-91,0", "pitch is -91"),
        ("30,10,40,,0,0", "heading is empty"),
        ("30,10,40,0,0", "roll is empty"),
        ("30,ten,40,0,0,0", "not a number"),
    ],
)
def test_a_bad_row_is_refused_by_its_line_before_anything_is_drawn(row, cause):
    Path("poses.csv").write_text(f"{POSES}\n{row}\n")
    message = render("--poses poses.csv --frames out", status=2)
    assert "poses.csv, line 6" in message and cause in message
    assert not Path("out").exists()


@pytest.mark.parametrize("rows, cause", [(0, "no poses"), (100_001, "limit of 100000 rows")])
def test_a_table_with_no_rows_or_too_many_is_refused(rows, cause):
    Path("poses.csv").write_text("x,y,z,heading,pitch,roll\n" + "30,10,40,0,0,0\n" * rows)
    assert cause in render("--poses poses.csv --frames out", status=2)


def test_a_table_may_have_quaternions_heights_over_the_ground_and_other_habits():
    Path("poses.csv").write_text("A descent\n\nid;QW;QX;QY;QZ;X;Y;Above ground (ft)\n7;0;1;0;0;0;64;32,5\n")
    render("--poses poses.csv --frames out")
    written = json.loads(Path("out/00000.json").read_text())
    assert_allclose([*written["position"], *written["angles"]], [0, 64, 4 + 32.5 * 0.3048, 0, -90, 0], atol=0.01)


@pytest.mark.parametrize("title", ["height_above_ground", "Alt AGL (m)", "above_m"])
def test_a_title_is_read_whole(title):
    Path("poses.csv").write_text(f"x,y,{title},z_error,heading (rad),pitch_rate,pitch,roll\n0,20,30,7,1,5,-40,0\n")
    render("--poses poses.csv --frames out")
    written = json.loads(Path("out/00000.json").read_text())
    assert_allclose([*written["position"], *written["angles"]], [0, 20, 34, np.degrees(1), -40, 0], atol=0.01)


def test_a_path_keeps_its_height_over_the_ground_and_has_channels():
    key = "[[path]]\ntime = {}\nposition = [0, {}, 2]\nabove_ground = true\nroll = {}\n"
    Path("scene.toml").write_text(SCENE + key.format(0, 20, 0) + key.format(1, 40, 30))
    render("--frames out --fps 2 --channels depth")
    middle = json.loads(Path("out/00001.json").read_text())
    assert_allclose([*middle["position"], middle["angles"][2]], [0, 30, 6, 15], atol=0.01)
    assert np.load("out/00002.depth.npy").shape == (32, 48)

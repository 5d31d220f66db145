import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import tharsis
from numpy.testing import assert_allclose
from PIL import Image


def test_queries_broadcast_and_give_the_closed_form(slope):
    assert slope.height(10, 20) == 10
    assert_allclose(slope.height([[10], [-1]], [20, 40]), [[10, 15], [np.nan, np.nan]])
    assert slope.height([], []).shape == (0,)
    assert_allclose(slope.height(np.arange(100)[::-1], 8, drawn=True), np.arange(100)[::-1] / 2 + 2, atol=0.01)
    assert_allclose(slope.normal([50], [50]), [np.array([-2, -1, 4]) / 21**0.5], atol=1e-6)
    hits = slope.ray([0, 0, 10], [[1, 0, 0], [0, 0, 1]])
    assert_allclose(hits.distance, [20, np.inf], atol=1e-4)
    assert_allclose(hits.position[0], [20, 0, 10], atol=1e-4)
    assert_allclose(slope.patch(10, 20, 4, (3, 1)), [[8, 10, 12]])


def test_masks_are_voids_and_any_layout_reads_alike():
    heights = np.ma.masked_equal(np.array([[1, 2, 3], [4, -9, 6], [7, 8, 9]], ">i2"), -9)
    terrain = tharsis.from_array(np.asfortranarray(heights.data).T.T + 0 * heights, spacing=1)
    assert_allclose(terrain.height([0, 2, 1], [2, 0, 1]), [1, 9, np.nan])


def test_a_georeferenced_array_lies_where_gdal_puts_its_export():
    heights = np.random.default_rng(1).uniform(0, 50, (20, 30))
    terrain = tharsis.from_array(heights, crs=32631, transform=(499_995, 10, 0, 55, 0, -10))
    # The zone's meridian meets the equator in the first column and the sixth row.
    assert terrain.height(3, 0) == pytest.approx(heights[5, 0], abs=1e-3)
    for _ in range(2):
        terrain.export("a.tif")
    found = subprocess.check_output(["gdallocationinfo", "-valonly", "-geoloc", "a.tif", "500020", "40"])
    assert float(found) == pytest.approx(heights[1, 2], abs=1e-3)
    with pytest.raises(tharsis.InputError, match="would replace an input"):
        tharsis.open("a.tif").export("a.tif", "slope")


def test_profiles_and_measures(slope):
    profile = slope.profile([(0, 0), (30, 40)], step=10)
    assert_allclose(profile.distance, np.arange(0, 51, 10))
    assert_allclose(profile.height, profile.distance / 2)
    square = [(0, 0), (20, 0), (20, 20), (0, 20)]
    figures = slope.measure(square, base=0)
    assert_allclose([figures[name] for name in ("area_m2", "mean_m", "volume_above_m3")], [400, 7.5, 3000], rtol=1e-4)
    Path("a.csv").write_text('name,WKT\nplot,"POLYGON((0 0,20 0,20 20,0 20,0 0))"\n')
    assert slope.measure_within("a.csv", base=0) == [{**figures, "feature": 1, "name": "plot"}]


def test_a_shot_has_its_depths_and_shows_itself(slope):
    down = {"position": np.array([64, 64, 148]), "pitch": -90, "size": (33, 21)}
    shot = slope.render(**down, channels=("color", "depth"))
    assert (shot.color.shape, shot.color.dtype, shot.depth.shape) == ((21, 33, 3), np.uint8, (21, 33))
    assert shot.depth[10, 16] == pytest.approx(100, abs=0.01)
    Path("shown.png").write_bytes(shot._repr_png_())
    assert np.array_equal(np.asarray(Image.open("shown.png")), shot.color)

    darker = slope.render(**down, settings={"view": {"exposure": -2}})
    assert darker.color.mean() < 0.7 * shot.color.mean()
    assert np.array_equal(slope.render(**down).color, shot.color)
    with pytest.raises(tharsis.InputError, match="no depth"):
        _ = darker.depth


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: tharsis.open("missing.tif"), "missing.tif"),
        (lambda _: tharsis.open(settings={"sun.elevation": 100}), "sun.elevation"),
        (lambda _: tharsis.open(settings={"sun.elevation": float("nan")}), "sun.elevation"),
        (lambda _: tharsis.from_array(np.zeros(4)), "rows x columns"),
        (lambda _: tharsis.from_array(np.zeros((1, 4))), "2 x 2"),
        (lambda _: tharsis.from_array(np.full((4, 4), np.nan)), "voids"),
        (lambda _: tharsis.from_array(np.zeros((4, 4)), crs=4326), "transform"),
        (lambda _: tharsis.from_array(np.zeros((4, 4)), transform=(10, 0, 5e5, 0, -10, 4e6)), "Affine"),
        (lambda terrain: terrain.height([1, 2], [1, 2, 3]), "broadcast"),
        (lambda terrain: terrain.ray([0, 0, 9], [0, 0, 0]), "direction"),
        (lambda terrain: terrain.render(postion=(1, 2, 3)), "postion"),
        (lambda terrain: terrain.render(position=(64, 64, 40)), "8.00 m under"),
        (lambda terrain: terrain.render(size=(99999, 4)), "window.size"),
        (lambda terrain: terrain.render(channels=["dept"]), "dept"),
        (lambda terrain: terrain.export("a.tif", "slop"), "slop"),
    ],
)
def test_bad_input_is_a_value_error_that_names_its_cause(slope, call, words):
    with pytest.raises(ValueError, match=words) as caught:
        call(slope)
    assert caught.type is tharsis.InputError


def test_a_region_describes_itself_labels_its_voids_and_asks_whether_a_position_is_in_degrees():
    heights = np.zeros((65, 65))
    heights[:, 33:] = np.nan
    site = tharsis.from_array(heights, crs=32631, transform=(499_675, 10, 0, 650, 0, -10))
    assert (site.info()["shape"], site.info()["size"]) == ("map", [65, 65])
    with pytest.raises(tharsis.InputError, match="in_degrees"):
        site.render(position=(3, 0.003, 200))
    matrix = np.array([[8, 0, 3.5], [0, 8, 0.5], [0, 0, 1]])
    camera = {"position": (3, 0.003, 400), "in_degrees": True, "pitch": -90, "intrinsics": matrix}
    for shows in (True, False):
        shot = site.render(size=(8, 2), channels="label", settings={"view.no_data": shows}, **camera)
        assert shot.label.tolist() == [[1] * 4 + [5] * 4] * 2
    assert_allclose(shot.camera["K"], matrix)


def test_notes_go_to_logging(caplog, capfd):
    with caplog.at_level(logging.WARNING):
        tharsis.from_array(np.ones((3, 3)) * 5)
    assert "assumed spacing 1 m" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_other_threads_run_during_a_call_and_ctrl_c_ends_it_with_no_file_left():
    heights = np.random.default_rng(1).uniform(0, 50, (1500, 1500))
    terrain = tharsis.from_array(heights, crs=32631, transform=(5e5, 10, 0, 5e6, 0, -10))

    def interrupt_once_it_writes():
        while not list(Path().glob(".tharsis-*")):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_once_it_writes, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        terrain.export("a.tif", "slope", resolution=2)
    assert [path.name for path in Path().iterdir() if path.name != "cache"] == []
    assert np.isfinite(terrain.height(3.01, 45.1))


def test_closing_frees_every_thread_and_file():
    np.zeros((20, 20), "<f4").tofile("level.r32")

    def counts_after(rounds):
        for _ in range(rounds):
            with tharsis.open("level.r32") as terrain:
                terrain.render(size=(8, 8), settings={"view.mode": "lambert"})
        return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    files, threads = counts_after(1)
    later_files, later_threads = counts_after(8)
    # The last terrain's worker and the last call's thread may be on their way out.
    assert later_files == files and later_threads <= threads + 2


def test_the_command_comes_with_it():
    np.full((3, 3), 7, "<f4").tofile("level.r32")
    command = [sys.executable, "-m", "tharsis"]
    assert json.loads(subprocess.check_output([*command, "probe", "level.r32", "--at", "1,1"])) == 7
    assert subprocess.run([*command, "probe", "missing.r32", "--at", "1,1"], check=False).returncode == 2

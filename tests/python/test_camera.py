"""OpenCV is the judge of the camera."""

import base64
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tharsis
from numpy.testing import assert_allclose

MARS_RADIUS = 3_396_190.0
SIZE = (240, 180)
INTRINSICS = {"fx": 210.0, "fy": 190.0, "cx": 131.3, "cy": 80.7}
MATRIX = np.array([[210.0, 0, 131.3], [0, 190.0, 80.7], [0, 0, 1]])
STRONG = [-0.32, 0.12, 0.004, -0.003, -0.01]
PLAIN = {"view.mode": "lambert", "gpu.validation": True}


def rotation(heading, pitch, roll):
    """From OpenCV's axes to east, north and up, as three turns."""
    turn = [cv2.Rodrigues(np.radians(vector))[0] for vector in ([0, 0, -heading], [pitch - 90, 0, 0], [0, 0, roll])]
    return turn[0] @ turn[1] @ turn[2]


def quaternion_of(matrix):
    vector = cv2.Rodrigues(matrix)[0].ravel()
    angle = np.linalg.norm(vector)
    return [*(vector / angle * np.sin(angle / 2)), np.cos(angle / 2)]


def on_mars(position):
    lon, lat = np.radians(position[..., 0]), np.radians(position[..., 1])
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)
    return up * (MARS_RADIUS + position[..., 2:])


def east_north_up(position):
    up = on_mars(position) / (MARS_RADIUS + position[2])
    east = np.cross([0, 0, 1], up)
    east /= np.linalg.norm(east)
    return np.stack([east, np.cross(up, east), up], -1)


def write_octahedron():
    corners = np.vstack([np.eye(3), -np.eye(3)]).astype("f4")
    points = corners[[[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)]].tobytes()
    material = {"doubleSided": True, "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}}
    accessor = {"bufferView": 0, "componentType": 5126, "count": 24, "type": "VEC3", "min": [-1] * 3, "max": [1] * 3}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [material],
        "accessors": [accessor],
        "bufferViews": [{"buffer": 0, "byteLength": len(points)}],
        "buffers": [{"byteLength": len(points), "uri": "data:;base64," + base64.b64encode(points).decode()}],
    }
    Path("marker.gltf").write_text(json.dumps(document))


@pytest.mark.parametrize("is_mars", [False, True])
def test_markers_land_where_opencv_projects_them(is_mars):
    angles = {"heading": 35.0, "pitch": -25.0, "roll": 28.0}
    eye = np.array([137.4, -4.6, 9000.0] if is_mars else [64.0, 64.0, 900.0])
    to_world = (east_north_up(eye) if is_mars else np.eye(3)) @ rotation(**angles)
    tangents = np.array([[x, y, 1] for x in (-0.62, -0.1, 0.45) for y in (-0.36, 0.05, 0.47)])
    from_eye = tangents * 300 @ to_world.T
    points = from_eye + (on_mars(eye) if is_mars else eye)
    if is_mars:
        radii = np.linalg.norm(points, axis=1)
        degrees = np.degrees([np.arctan2(points[:, 1], points[:, 0]), np.arcsin(points[:, 2] / radii)])
        points = np.stack([*degrees, radii - MARS_RADIUS], -1)
    write_octahedron()
    settings = {
        "model": [{"source": "marker.gltf", "position": point, "scale": 7.0} for point in points.tolist()],
        "view": {"lit": False, "background": "black", "samples": 8, "grain": 0},
    }
    cv2.imwrite("black.png", np.zeros((2, 4, 3), np.uint8))
    settings["terrain.color"] = "black.png"
    if is_mars:
        terrain = tharsis.open(settings={**settings, "terrain.detail": 0})
    else:
        terrain = tharsis.from_array(np.zeros((3, 3)), spacing=64, settings=settings)

    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    for distortion in (STRONG, [0.25, 0.0, -0.005, 0.002]):
        camera = {"position": eye, "intrinsics": INTRINSICS, "distortion": distortion, **angles}
        shot = terrain.render(size=SIZE, channels="color,label", **camera)
        codes = shot.color[..., 2] / 255
        light = np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
        expected = cv2.projectPoints(tangents, np.zeros(3), np.zeros(3), MATRIX, np.array(distortion))[0][:, 0]
        is_inside = np.all((expected > 8) & (expected < np.array(SIZE) - 9), axis=1)
        assert is_inside.sum() >= 3
        for index in np.flatnonzero(is_inside):
            x, y = expected[index]
            weights = light * (np.hypot(columns - x, rows - y) < 12)
            assert_allclose([np.average(axis, weights=weights) for axis in (columns, rows)], [x, y], atol=0.1)
            assert shot.label[round(y), round(x)] == 100 + index


@pytest.mark.parametrize("lens", [{"intrinsics": INTRINSICS, "distortion": STRONG}, {"fov": 0.05}])
def test_solve_pnp_finds_the_pose_from_the_positions(lens):
    eye = np.array([137.4, -4.6, 400e3 if "fov" in lens else 2000.0])
    turn = rotation(200.0, -70.0, -130.0)
    mars = tharsis.open(settings={**PLAIN, "terrain.detail": 0})
    shot = mars.render(position=eye, orientation=quaternion_of(turn), size=SIZE, channels="position,depth", **lens)
    pixels = np.stack(np.mgrid[: SIZE[1], : SIZE[0]][::-1], -1)[::9, ::9].reshape(-1, 2).astype(float)
    points = (on_mars(shot.position) - on_mars(eye))[::9, ::9].reshape(-1, 3) @ east_north_up(eye)
    assert_allclose(np.linalg.norm(points, axis=1), shot.depth[::9, ::9].ravel(), rtol=1e-6)
    matrix, distortion = np.array(shot.camera["K"]), np.array(shot.camera["distortion"])
    assert_allclose(
        cv2.projectPoints(points @ turn, np.zeros(3), np.zeros(3), matrix, distortion)[0][:, 0], pixels, atol=0.01
    )
    assert abs(np.dot(shot.camera["orientation"], quaternion_of(turn))) == pytest.approx(1)
    # The positions lie on the ground, to within a pixel.
    lon, lat, height = shot.position[::9, ::9].reshape(-1, 3).T
    assert np.all(np.abs(mars.height(lon, lat, drawn=True) - height) < np.linalg.norm(points, axis=1) / matrix[1, 1])
    if "intrinsics" in lens:
        _, vector, shift = cv2.solvePnP(points, pixels, MATRIX, np.array(STRONG), flags=cv2.SOLVEPNP_SQPNP)
        assert np.degrees(np.linalg.norm(cv2.Rodrigues(cv2.Rodrigues(vector)[0] @ turn)[0])) < 0.01
        assert np.linalg.norm(shift) < 1


def test_the_disparities_of_a_stereo_pair_match_its_depths():
    y, x = np.mgrid[:257, :257]
    cv2.imwrite("speckle.png", np.random.default_rng(3).integers(0, 256, (128, 128), np.uint8))
    settings = {"terrain.color": "speckle.png", "view.lit": False}
    hills = tharsis.from_array(12 * np.sin(x / 25) * np.cos(y / 31), spacing=1, settings=settings)
    eye, turn, baseline = np.array([128.0, 110.0, 110.0]), rotation(10.0, -80.0, 20.0), 12.0
    camera = {"size": SIZE, "intrinsics": INTRINSICS, "orientation": quaternion_of(turn), "channels": "color,depth"}
    left, right = [hills.render(position=eye + turn[:, 0] * shift, **camera) for shift in (0, baseline)]
    found = cv2.StereoSGBM_create(0, 32, 7, P1=400, P2=1600).compute(left.color[..., 1], right.color[..., 1]) / 16
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    secants = np.sqrt(1 + ((columns - 131.3) / 210) ** 2 + ((rows - 80.7) / 190) ** 2)
    errors = (found - 210 * baseline * secants / left.depth)[5:-5, 40:-5]
    assert abs(np.mean(errors)) < 0.05 and np.percentile(np.abs(errors), 95) < 0.5


def test_normals_and_labels_are_those_of_the_closed_form(slope):
    camera = {"position": (64, 20, 90), "pitch": -25, "roll": 40, "size": (64, 48), "distortion": STRONG}
    shot = slope.render(channels="normal,position,label", settings={"water.level": 40}, **camera)
    x, y, z = np.moveaxis(shot.position, -1, 0)
    is_sky = np.isnan(z)
    assert_allclose(z[~is_sky], (x / 2 + y / 4)[~is_sky], atol=0.05)
    assert np.array_equal(np.isnan(shot.normal[..., 0]), is_sky)
    inside = (np.abs(x - 64) < 58) & (np.abs(y - 64) < 58)
    assert_allclose(shot.normal[inside] * 21**0.5, np.tile([-2, -1, 4], (inside.sum(), 1)), atol=0.01)
    assert set(shot.label[z > 41]) == {1} and set(shot.label[z < 39]) == {2} and 0 in shot.label[is_sky]


@pytest.mark.parametrize(
    "camera, cause",
    [
        ({"distortion": [-0.9, 0, 0, 0]}, "folds over"),
        ({"distortion": [0.1] * 8}, "k1, k2, p1, p2, k3"),
        ({"orientation": [0, 0, 0, 2]}, "of length 1"),
        ({"orientation": [0, 0, 0, 1], "roll": 5}, "both orientation and roll"),
        ({"intrinsics": {**INTRINSICS, "fx": 0}}, "camera.intrinsics"),
        ({"channels": "counts"}, "needs a .sensor"),
        ({"channels": "radiance", "settings": PLAIN}, "need light"),
    ],
)
def test_a_camera_that_cannot_be_drawn_is_refused(slope, camera, cause):
    with pytest.raises(tharsis.InputError, match=cause):
        slope.render(size=SIZE, **camera)

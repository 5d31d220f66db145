"""Radiance, against closed forms."""

import numpy as np
import pytest
import tharsis
from numpy.testing import assert_allclose
from PIL import Image

GREY = 124
ALBEDO = ((GREY / 255 + 0.055) / 1.055) ** 2.4
AIRLESS = {"terrain.color": "grey.png", "view.atmosphere": "none", "view.materials": False, "gpu.validation": True}


@pytest.fixture(autouse=True)
def grey(own_folders):
    Image.new("RGB", (4, 2), (GREY,) * 3).save("grey.png")


@pytest.fixture
def level():
    return tharsis.from_array(np.zeros((3, 3)), spacing=500, settings=AIRLESS)


def sun(elevation, azimuth=90):
    return {"sun.elevation": elevation, "sun.azimuth": azimuth}


def hapke_1986(i, e, psi, w, phase_function, b0, h, theta):
    """I/F, with the roughness of Hapke (1984) and the surge of Hapke (1986)."""
    g = np.arccos(np.cos(i) * np.cos(e) + np.sin(i) * np.sin(e) * np.cos(psi))
    slope = np.tan(np.radians(theta))
    chi = 1 / np.sqrt(1 + np.pi * slope**2)

    def e1(angle):
        return np.exp(-2 / (np.pi * slope * np.tan(angle)))

    def e2(angle):
        return np.exp(-1 / (np.pi * slope**2 * np.tan(angle) ** 2))

    def effective(angle, term):
        return chi * (np.cos(angle) + np.sin(angle) * slope * term)

    half = np.sin(psi / 2) ** 2
    eta_i, eta_e = effective(i, e2(i) / (2 - e1(i))), effective(e, e2(e) / (2 - e1(e)))
    if i <= e:
        below = 2 - e1(e) - psi / np.pi * e1(i)
        mu0 = effective(i, (np.cos(psi) * e2(e) + half * e2(i)) / below)
        mu = effective(e, (e2(e) - half * e2(i)) / below)
        ratio = np.cos(i) / eta_i
    else:
        below = 2 - e1(i) - psi / np.pi * e1(e)
        mu0 = effective(i, (e2(i) - half * e2(e)) / below)
        mu = effective(e, (np.cos(psi) * e2(i) + half * e2(e)) / below)
        ratio = np.cos(e) / eta_e
    f = np.exp(-2 * np.tan(psi / 2))
    shadowing = mu / eta_e * np.cos(i) / eta_i * chi / (1 - f + f * chi * ratio)
    h0, h1 = [(1 + 2 * x) / (1 + 2 * np.sqrt(1 - w) * x) for x in (mu0, mu)]
    surge = b0 / (1 + np.tan(g / 2) / h)
    return w / 4 * mu0 / (mu0 + mu) * ((1 + surge) * phase_function(np.cos(g)) + h0 * h1 - 1) * shadowing


def lunar(i, e, psi):
    return hapke_1986(i, e, psi, 0.21, lambda x: 1 + 0.29 * x + 0.39 * (1.5 * x * x - 0.5), 2.01, 0.07, 20)


def martian(i, e, psi):
    def lobes(x):
        return sum(share * (1 - 0.12**2) / (1 - 2 * b * x + b * b) ** 1.5 for share, b in ((0.6, 0.12), (0.4, -0.12)))

    return hapke_1986(i, e, psi, 0.85, lobes, 1.0, 0.05, 17)


def test_level_lambert_ground_has_its_albedo_times_the_cosine(level):
    for elevation in (3, 30, 90):
        tricks = {"view.exposure": 3, "view.grain": 2, "view.contours": 1, "view.graticule": 10}
        shot = level.render(
            position=(500, 500, 50), pitch=-70, size=(16, 12), channels="radiance", settings=sun(elevation) | tricks
        )
        assert_allclose(shot.radiance, ALBEDO * np.sin(np.radians(elevation)), rtol=0.005)


@pytest.mark.parametrize("law, crs", [(lunar, "IAU_2015:30110"), (martian, "IAU_2015:49910")])
def test_each_body_scatters_as_the_papers_say(law, crs):
    settings = AIRLESS | {"terrain.shape": "plane", "view.shadows": False}
    ground = tharsis.from_array(np.zeros((3, 3)), crs=crs, transform=(-750, 500, 0, 750, 0, -500), settings=settings)
    standard = law(np.radians(30), 1e-6, 0) / np.cos(np.radians(30))
    for elevation in (10, 55):
        eye = np.array([500, 500, 20])
        shot = ground.render(
            position=eye, pitch=-90, fov=160, size=(41, 41), channels="radiance,position", settings=sun(elevation)
        )
        east, north, up = (eye - shot.position).reshape(-1, 3).T
        angles = zip(np.arctan2(np.hypot(east, north), up) + 1e-6, np.abs(np.arctan2(north, east)))
        expected = [ALBEDO * law(np.radians(90 - elevation), e, psi) / standard for e, psi in angles]
        assert_allclose(shot.radiance[..., 1].ravel(), expected, rtol=0.01)


@pytest.mark.parametrize("law, least_ratio", [("hapke", 8), ("lommel-seeliger", 2.5)])
def test_the_full_moon_is_flat_and_far_brighter_than_the_half(law, least_ratio):
    settings = AIRLESS | {"terrain.detail": 0, "view.reflectance": law, "view.shadows": False}
    moon = tharsis.open("builtin:moon", settings=settings)
    camera = {"position": (0, 0, 3.8e8), "pitch": -90, "fov": 0.56, "size": (64, 64), "channels": "radiance"}
    full, half = [moon.render(settings={"sun.position": [lon, 0]}, **camera).radiance[..., 1] for lon in (0, 90)]
    rows, columns = np.mgrid[:64, :64] - 31.5
    disc = full[np.hypot(rows, columns) < 28.5]
    assert disc.min() > 0.9 * disc.max()
    assert full.sum() > least_ratio * half.sum()


def test_a_penumbra_is_as_wide_as_the_sun():
    heights = np.zeros((9, 1025))
    heights[:, 1000:] = 100
    cliff = tharsis.from_array(heights, spacing=1, settings=AIRLESS | sun(10) | {"view.bounce": False})
    shot = cliff.render(position=(433, 4, 300), pitch=-90, fov=0.5, size=(201, 5), channels="radiance,position")
    radii = (np.radians(10) - np.arctan2(100, 1000 - shot.position[2, :, 0])) / (695.7 / 149_597.87)
    share = shot.radiance[2, :, 1] / (ALBEDO * np.sin(np.radians(10)))
    # A chord 0.404 radii from a disc's middle cuts off a quarter of it, and one at 0.687 a tenth.
    found = np.interp([0.1, 0.25, 0.5, 0.75, 0.9], share[::-1], radii[::-1])
    assert_allclose(found - found[2], [-0.687, -0.404, 0, 0.404, 0.687], atol=0.03)
    # The march finds the cliff's edge to within a sample, which is 0.37 radii from here.
    assert abs(found[2]) < 0.37


def test_the_shadow_in_a_spherical_bowl_is_lit_as_the_closed_form_says():
    # Every part of a sphere sees every other alike, so the bounced light is even (Ingersoll and others, 1992).
    radius, depth, elevation = 200, 70, 15
    sphere = (radius**2 + depth**2) / (2 * depth)
    off_middle = np.minimum(np.hypot(*(np.mgrid[:257, :257] - 128)) * 2, radius)
    bowl = tharsis.from_array(sphere - np.sqrt(sphere**2 - off_middle**2), spacing=2, settings=AIRLESS | sun(elevation))
    shot = bowl.render(position=(256, 256, 500), pitch=-90, size=(128, 128), channels="radiance,position")
    shadow = shot.radiance[np.hypot(shot.position[..., 0] - 320, shot.position[..., 1] - 256) < 70]
    expected = ALBEDO**2 * np.sin(np.radians(elevation)) * radius**2 / (4 * sphere**2)
    assert shadow.mean() == pytest.approx(expected, rel=0.05)
    assert shadow.std() < 0.15 * expected


def test_a_sensor_counts_electrons_with_their_noise(level):
    sensor = {"exposure": 2, "full_well": 4000, "read_noise": 30, "bits": 14}
    camera = {"position": (500, 500, 50), "pitch": -90, "size": (96, 64), "channels": "color,counts"}
    shots = [level.render(settings=sun(30) | {"sensor": sensor | {"seed": seed}}, **camera) for seed in (1, 1, 2)]
    electrons = shots[0].counts * (4000 / 16383)
    assert electrons.mean() == pytest.approx(ALBEDO * 4000, rel=0.005)
    assert electrons.var() == pytest.approx(ALBEDO * 4000 + 30**2, rel=0.05)
    assert abs(np.corrcoef(electrons[:-1].ravel(), electrons[1:].ravel())[0, 1]) < 0.03
    assert np.array_equal(shots[0].counts, shots[1].counts) and not np.array_equal(shots[0].counts, shots[2].counts)


def test_a_sensor_blurs_an_edge_by_its_deviation(level):
    sensor = {"blur": 2, "shot_noise": False, "read_noise": 0, "bits": 16}
    shot = level.render(position=(0, 500, 50), pitch=-90, size=(40, 8), channels="counts", settings={"sensor": sensor})
    steps = np.diff(shot.counts[4, :, 1].astype(float))
    assert np.average((np.arange(39) - 19) ** 2, weights=steps) == pytest.approx(4, rel=0.02)

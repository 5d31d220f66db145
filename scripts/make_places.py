"""Makes each built-in body's list of names, and its map of how cratered the ground is. It needs numpy, scipy and pillow.

The names, centres and sizes are the IAU's, as Debian's stellarium-data 0.22.2 ships them. Depths are measured in the
built-in heights, or for craters too small for those, estimated from their size.

python3 scripts/make_places.py /usr/share/stellarium/data/nomenclature.dat
"""

import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

Field = NDArray[np.float64]

ASSETS = Path(__file__).parent.parent / "assets"
ENTRY = re.compile(r'^(\w+)\t\d+\t_\("(.*)",".*"\)\t(\w+)\t(\S+)\t(\S+)\t(\S+)', re.MULTILINE)

# The gazetteer's codes for craters, lettered craters and calderas.
CRATERS = {"AA", "SF"}
CALDERA = "PE"

# Of a feature that the gazetteer gives no size, and of the view that shows a landing site.
UNSIZED_KM = 50.0
SITE_KM = 20.0
# Has zlib tell its own header from that of gzip.
ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


@dataclass
class Body:
    name: str
    radius_km: float
    metres_per_code: int
    # Smaller craters are bowls, a fifth as deep as they are wide. Larger ones slump.
    largest_bowl_km: float
    # These win where labels would overlap, and where names start alike.
    best_known: str
    # Each is a name, a longitude and a latitude.
    landing_sites: list[tuple[str, float, float]]


MARS = Body(
    "Mars", 3396.19, 1, 7.0,
    "Olympus Mons, Valles Marineris, Hellas Planitia, Argyre Planitia, Ascraeus Mons, Pavonis Mons, Arsia Mons, "
    "Alba Mons, Elysium Mons, Syrtis Major Planum, Isidis Planitia, Utopia Planitia, Acidalia Planitia, "
    "Chryse Planitia, Amazonis Planitia, Arabia Terra, Planum Boreum, Planum Australe, Noctis Labyrinthus, "
    "Melas Chasma, Candor Chasma, Hebes Chasma, Kasei Valles, Meridiani Planum, Tharsis Tholus, Huygens, Schiaparelli, "
    "Gale, Gusev, Korolev, Jezero, Aeolis Mons, Peace Vallis, Gediz Vallis, Neretva Vallis, Belva, Endeavour, Victoria, "
    "Ma'adim Vallis, Elysium Planitia, Heimdal, Ares Vallis, Mie",
    [
        ("Curiosity", 137.4417, -4.5895), ("Perseverance", 77.4508, 18.4447), ("Opportunity", -5.5266, -1.9462),
        ("Spirit", 175.4726, -14.5684), ("InSight", 135.6234, 4.5024), ("Phoenix", -125.7492, 68.2188),
        ("Pathfinder", -33.25, 19.10), ("Viking 1", -47.95, 22.27), ("Viking 2", 134.28, 47.67),
        ("Zhurong", 109.925, 25.066), ("Beagle 2", 90.4295, 11.5265),
    ],
)  # fmt: skip
MOON = Body(
    "Moon", 1737.4, 16, 15.0,
    "Mare Imbrium, Mare Serenitatis, Mare Tranquillitatis, Mare Crisium, Oceanus Procellarum, Mare Orientale, "
    "Tycho, Copernicus, Plato, Clavius, Aristarchus, Tsiolkovskiy, Schrödinger, Shackleton",
    [
        ("Apollo 11", 23.473, 0.674), ("Apollo 12", -23.422, -3.013), ("Apollo 14", -17.472, -3.646),
        ("Apollo 15", 3.633, 26.132), ("Apollo 16", 15.501, -8.973), ("Apollo 17", 30.772, 20.191),
    ],
)  # fmt: skip

# What users know by names that the gazetteer lacks.
ALIASES = {"Aeolis Mons": "Aeolis Mons (Mount Sharp)"}
UNOFFICIAL = {"Mars": ["Columbia Hills\t175.53\t-14.59\t4\t\t"], "Moon": []}


def mean_on_rings_m(heights: Field, body: Body, lon: float, lat: float, radii_km: Field) -> float:
    bearing, angle = np.meshgrid(np.linspace(0, 2 * np.pi, 24, endpoint=False), radii_km / body.radius_km)
    start = np.radians(lat)
    end = np.arcsin(np.sin(start) * np.cos(angle) + np.cos(start) * np.sin(angle) * np.cos(bearing))
    east = np.arctan2(np.sin(bearing) * np.sin(angle) * np.cos(start), np.cos(angle) - np.sin(start) * np.sin(end))
    per_degree = len(heights) / 180
    rows = np.clip((90 - np.degrees(end)) * per_degree - 0.5, 0, len(heights) - 1)
    columns = (lon + np.degrees(east) + 180) * per_degree - 0.5
    return float(map_coordinates(heights, [rows, columns], order=1, mode="grid-wrap").mean())


def depth_m(heights: Field, body: Body, lon: float, lat: float, diameter_km: float, is_caldera: bool) -> float:
    """From the rim to the floor."""
    radius_km = diameter_km / 2
    rim_m = mean_on_rings_m(heights, body, lon, lat, radius_km * np.array([1.0, 1.1]))
    measured_m = rim_m - mean_on_rings_m(heights, body, lon, lat, radius_km * np.array([0.2, 0.4]))
    if is_caldera:
        # Many a patera is a whole volcano, and no pit.
        return measured_m if measured_m > 400 else 0.0
    fresh_m = 200 * diameter_km * min(1.0, body.largest_bowl_km / diameter_km) ** 0.6
    samples_across = diameter_km / (np.pi * body.radius_km / len(heights))
    trust = np.clip((samples_across - 1.5) / 2.5, 0, 1)
    blended_m = trust * 1.15 * measured_m + (1 - trust) * 0.5 * fresh_m
    return float(np.clip(blended_m, 0.05 * fresh_m, 1.2 * fresh_m))


def write_places(entries: list[tuple[str, ...]], heights: Field, body: Body) -> None:
    best_known = body.best_known.split(", ")
    own = [entry[1:] for entry in entries if entry[0] == body.name]
    rank = {name: index for index, name in enumerate(best_known)}
    own.sort(key=lambda entry: (rank.get(entry[0], len(rank)), -float(entry[4]), entry[0]))
    assert [entry[0] for entry in own[: len(best_known)]] == best_known
    lines = []
    for name, kind, *numbers in own:
        lat, lon, diameter_km = map(float, numbers)
        lon = (lon + 180) % 360 - 180
        is_pit = diameter_km > 0 and (kind in CRATERS or kind == CALDERA)
        depth = round(depth_m(heights, body, lon, lat, diameter_km, kind == CALDERA)) if is_pit else 0
        pit = f"{'caldera' if kind == CALDERA else 'crater'}\t{depth}" if depth else "\t"
        lines.append(f"{ALIASES.get(name, name)}\t{lon:.3f}\t{lat:.3f}\t{diameter_km or UNSIZED_KM:.4g}\t{pit}")
    sites = [f"{name} landing site\t{lon}\t{lat}\t{SITE_KM:g}\t\t" for name, lon, lat in body.landing_sites]
    lines[len(best_known) : len(best_known)] = sites + UNOFFICIAL[body.name]
    header = "name\tlongitude\tlatitude\tdiameter_km\tpit\tdepth_m"
    (ASSETS / body.name.lower() / "places.tsv").write_text("\n".join([header, *lines, ""]), encoding="utf-8")


def write_cratering(heights: Field, body: Body) -> None:
    """From 0 on young plains and volcanoes to 255 on old highlands, by how much of the ground lies in small hollows."""
    edges = ("nearest", "wrap")
    is_hollow = gaussian_filter(heights, 2, mode=edges) - heights > 100
    share = np.clip(gaussian_filter(is_hollow.astype(float), len(heights) / 90, mode=edges) / 0.3, 0, 1)
    if body is MARS:
        # Tharsis and Olympus, whose hollows are not craters. A code of 10000 is height 0.
        share *= np.clip((15_500 - gaussian_filter(heights, len(heights) / 60, mode=edges)) / 2500, 0, 1)
    picture = Image.fromarray(np.round(255 * share).astype(np.uint8)).resize((180, 90), Image.Resampling.BOX)
    picture.save(ASSETS / body.name.lower() / "cratering.png", optimize=True)


def main(nomenclature: Path) -> None:
    text = zlib.decompress(nomenclature.read_bytes(), wbits=ZLIB_OR_GZIP).decode()
    entries = ENTRY.findall(text)
    for body in (MARS, MOON):
        heights = np.asarray(Image.open(ASSETS / body.name.lower() / "heights.png"), float) * body.metres_per_code
        write_places(entries, heights, body)
        write_cratering(heights, body)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

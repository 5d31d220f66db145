//! Named features of Mars. Centres and sizes are rounded from the IAU Gazetteer of Planetary Nomenclature.

use glam::DVec2;

pub struct Place {
    pub name: &'static str,
    pub lon_lat_deg: DVec2,
    pub diameter_m: f64,
}

const fn place(name: &'static str, lon_deg: f64, lat_deg: f64, diameter_km: f64) -> Place {
    Place { name, lon_lat_deg: DVec2::new(lon_deg, lat_deg), diameter_m: diameter_km * 1000.0 }
}

/// The best known first: they win where labels would overlap.
pub const MARS: &[Place] = &[
    place("Olympus Mons", -133.8, 18.65, 610.0),
    place("Valles Marineris", -58.6, -14.0, 3760.0),
    place("Hellas Planitia", 70.5, -42.4, 2300.0),
    place("Argyre Planitia", -43.3, -49.8, 890.0),
    place("Ascraeus Mons", -104.1, 11.9, 460.0),
    place("Pavonis Mons", -113.0, 1.5, 370.0),
    place("Arsia Mons", -120.1, -8.3, 470.0),
    place("Alba Mons", -110.7, 41.1, 550.0),
    place("Elysium Mons", 147.2, 25.0, 400.0),
    place("Syrtis Major Planum", 67.1, 9.2, 1210.0),
    place("Isidis Planitia", 88.4, 13.9, 1220.0),
    place("Utopia Planitia", 117.5, 46.7, 3560.0),
    place("Acidalia Planitia", -20.7, 49.8, 3360.0),
    place("Chryse Planitia", -40.3, 28.4, 1540.0),
    place("Amazonis Planitia", -162.9, 25.8, 2810.0),
    place("Arabia Terra", 5.7, 21.2, 4850.0),
    place("Planum Boreum", 55.0, 87.3, 1000.0),
    place("Planum Australe", 157.7, -83.4, 1430.0),
    place("Noctis Labyrinthus", -101.2, -6.4, 1190.0),
    place("Melas Chasma", -72.5, -10.5, 560.0),
    place("Candor Chasma", -70.8, -6.5, 810.0),
    place("Hebes Chasma", -76.1, -1.1, 320.0),
    place("Kasei Valles", -62.9, 25.1, 1580.0),
    place("Meridiani Planum", -3.1, 0.0, 1060.0),
    place("Tharsis Tholus", -90.7, 13.3, 150.0),
    place("Huygens", 55.6, -13.9, 470.0),
    place("Schiaparelli", 16.8, -2.7, 460.0),
    place("Gale", 137.8, -5.4, 154.0),
    place("Gusev", 175.5, -14.5, 158.0),
    place("Korolev", 164.6, 72.8, 81.0),
    place("Jezero", 77.7, 18.4, 48.0),
];

/// The first place whose name starts with `name`, in any letter case.
pub fn find(name: &str) -> Option<&'static Place> {
    let name = name.trim().to_lowercase();
    if name.is_empty() {
        return None;
    }
    MARS.iter().find(|place| place.name.to_lowercase().starts_with(&name))
}

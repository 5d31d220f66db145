//! Named features of Mars. Centres and sizes are rounded from the IAU Gazetteer of Planetary Nomenclature.

use glam::DVec2;

use super::Locator;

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
    place("Planum Boreum", 55.0, 87.3, 355.0),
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
    // Landing sites. Their size is that of the view that shows one.
    place("Curiosity landing site", 137.4417, -4.5895, 20.0),
    place("Perseverance landing site", 77.4508, 18.4447, 10.0),
    place("Opportunity landing site", -5.5266, -1.9462, 20.0),
    place("Spirit landing site", 175.4726, -14.5684, 20.0),
    place("InSight landing site", 135.6234, 4.5024, 20.0),
    place("Phoenix landing site", -125.7492, 68.2188, 20.0),
    place("Pathfinder landing site", -33.25, 19.10, 20.0),
    place("Viking 1 landing site", -47.95, 22.27, 20.0),
    place("Viking 2 landing site", 134.28, 47.67, 20.0),
    place("Zhurong landing site", 109.925, 25.066, 20.0),
    place("Beagle 2 landing site", 90.4295, 11.5265, 20.0),
    // Their landmarks.
    place("Aeolis Mons (Mount Sharp)", 137.85, -5.08, 89.0),
    place("Peace Vallis", 137.23, -4.21, 35.0),
    place("Gediz Vallis", 137.44, -4.85, 8.0),
    place("Neretva Vallis", 77.20, 18.55, 17.0),
    place("Belva", 77.38, 18.48, 1.0),
    place("Endeavour", -5.20, -2.28, 22.0),
    place("Victoria", -5.50, -2.05, 0.9),
    place("Columbia Hills", 175.53, -14.59, 4.0),
    place("Ma'adim Vallis", 177.50, -22.0, 910.0),
    place("Elysium Planitia", 154.7, 3.0, 3000.0),
    place("Heimdal", -124.6, 68.3, 10.0),
    place("Ares Vallis", -25.61, 10.3, 1760.0),
    place("Mie", 139.7, 48.2, 100.0),
];

/// A place or a label on one terrain.
#[derive(Clone, Debug, PartialEq)]
pub struct Landmark {
    pub name: String,
    /// The terrain's own.
    pub coordinates: DVec2,
    /// Of the view that shows it.
    pub diameter_m: f64,
    /// The index of its `[[vector]]`. `None` for a feature of Mars.
    pub vector: Option<usize>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Point,
    Line,
    Area,
}

impl Place {
    /// `None` if it lies off the terrain.
    pub fn on(&self, locator: Locator) -> Option<Landmark> {
        let coordinates = locator.point_to_terrain(self.lon_lat_deg).ok()?;
        let is_on_terrain = locator.is_on_a_body() && coordinates.is_finite() && locator.shape.covers(coordinates, 0.0);
        let name = self.name.to_owned();
        is_on_terrain.then_some(Landmark {
            name,
            coordinates,
            diameter_m: self.diameter_m,
            vector: None,
            form: Form::Area,
        })
    }
}

/// The first place whose name starts with `name`, in any letter case.
pub fn find(name: &str) -> Option<&'static Place> {
    MARS.iter().find(|place| starts_with(place.name, name))
}

/// In any letter case. Nothing starts with nothing.
pub fn starts_with(name: &str, start: &str) -> bool {
    !start.trim().is_empty() && name.to_lowercase().starts_with(&start.trim().to_lowercase())
}

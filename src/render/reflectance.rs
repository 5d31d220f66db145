//! Which law the ground scatters by, and the numbers of Hapke's.

use std::f64::consts::PI;

use crate::geo::Body;
use crate::scene::{Hapke, Reflectance, ViewSettings};

/// The whole disc, from Helfenstein and Veverka (1987), Icarus 72, 342.
const MOON: Hapke = Hapke { w: 0.21, b: 0.29, c: 0.39, b0: 2.01, h: 0.07, theta: 20.0 };
/// The mean surface, from Vincendon (2013), Planetary and Space Science 76, 87. His particles have two Henyey-Greenstein
/// lobes, with an asymmetry of 0.12 and a backward share of 0.6. These are their Legendre terms, which are within 0.5%.
const MARS: Hapke = Hapke { w: 0.85, b: 0.072, c: 0.072, b0: 1.0, h: 0.05, theta: 17.0 };

/// Maps of albedo are made for a sun this far from the zenith, and an eye overhead.
const STANDARD_INCIDENCE_DEG: f64 = 30.0;

/// The scene's choice, or else the body's own. Colours that stand for numbers are lit plainly.
pub fn reflectance_of(view: &ViewSettings, body: Body) -> Reflectance {
    let is_regolith = matches!(body, Body::Mars | Body::Moon) && !view.style.has_scale();
    view.reflectance.unwrap_or(if is_regolith { Reflectance::Hapke } else { Reflectance::Lambert })
}

pub fn hapke_of(view: &ViewSettings, body: Body) -> Hapke {
    view.hapke.unwrap_or(if body == Body::Mars { MARS } else { MOON })
}

/// The tangent of the mean slope, which shaders divide by, and Hapke's chi.
pub fn roughness(hapke: &Hapke) -> (f64, f64) {
    let tangent = hapke.theta.to_radians().tan().max(1e-4);
    (tangent, (1.0 + PI * tangent * tangent).sqrt().recip())
}

/// Scales Hapke's law so that ground is as bright as Lambert's of the same colour, at the standard angles.
pub fn gain(hapke: &Hapke) -> f64 {
    let (sin, cos) = STANDARD_INCIDENCE_DEG.to_radians().sin_cos();
    let (tangent, chi) = roughness(hapke);
    let cotangent = cos / (sin * tangent);
    let tilted = (-cotangent * cotangent / PI).exp() / (2.0 - (-2.0 / PI * cotangent).exp());
    // For an eye overhead, the facets' cosine is chi.
    let sun_cos = chi * (cos + sin * tangent * tilted);

    let chandrasekhar = |cosine: f64| (1.0 + 2.0 * cosine) / (1.0 + 2.0 * (1.0 - hapke.w).sqrt() * cosine);
    let surge = hapke.b0 / (1.0 + sin / (1.0 + cos) / hapke.h);
    let particle = (1.0 + hapke.b * cos + hapke.c * (1.5 * cos * cos - 0.5)).max(0.0);
    let scattered = (1.0 + surge) * particle + chandrasekhar(sun_cos) * chandrasekhar(chi) - 1.0;
    (hapke.w / 4.0 * chi / (sun_cos + chi) * scattered).recip()
}

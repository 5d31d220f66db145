//! A colour, as a scene writes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// As in CSS: "#4080c0", "white" or "transparent".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Color(String);

impl Color {
    /// sRGB, and not premultiplied.
    pub fn rgba(&self) -> [u8; 4] {
        csscolorparser::parse(&self.0).expect("it was checked when it was made").to_rgba8()
    }

    pub fn from_rgb([red, green, blue]: [u8; 3]) -> Self {
        Self(format!("#{red:02x}{green:02x}{blue:02x}"))
    }

    pub fn rgb(&self) -> [u8; 3] {
        let [red, green, blue, _] = self.rgba();
        [red, green, blue]
    }

    pub fn is_opaque(&self) -> bool {
        self.rgba()[3] == u8::MAX
    }
}

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match csscolorparser::parse(&text) {
            Ok(_) => Ok(Self(text)),
            Err(_) => Err(format!("{text:?} is not a colour; give one such as \"#4080c0\" or \"white\"")),
        }
    }
}

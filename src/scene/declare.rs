//! How a scene's tables and its choices among words are declared.

/// Declares a table of the scene with each key's default beside it.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$key_doc])* pub $key: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

/// Declares a key's value that is one of a few words.
macro_rules! choice {
    ($name:ident { $($variant:ident),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($variant),* }

        impl $crate::scene::Choice for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

pub(super) use {choice, table};

/// A value that a scene writes as one of a few words.
pub trait Choice: Copy + PartialEq + serde::Serialize + 'static {
    /// In the order of their declaration.
    const ALL: &[Self];

    /// As a scene writes it.
    fn word(self) -> String {
        let value = toml::Value::try_from(self).expect("a choice is a plain word");
        value.as_str().unwrap_or_default().to_owned()
    }
}

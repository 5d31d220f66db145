//! The GLSL that is made from a scene: its `[shader]`, and what keeps the user's names apart from ours.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::shader_sources::BUILT_IN_SOURCES;
use crate::constants::{FIRST_USER_TEXTURE_BINDING, PARAMS_BINDING, shader_macros};
use crate::scene::ShaderSettings;

pub const INPUTS_FILE: &str = "user/inputs.glsl";
pub const ISOLATION_FILE: &str = "user/isolation.glsl";
pub const PARAMS_BLOCK: &str = "UserParams";

/// Goes before a name of the user's that is one of ours too.
pub const RENAMED_PREFIX: &str = "users_own_";

/// What the user's files are meant to declare or to use.
const SHARED_NAMES: [&str; 3] = ["main", "customAlbedo", "GroundPoint"];

/// Each parameter has 16 bytes, whatever its size.
pub fn inputs(shader: &ShaderSettings) -> String {
    let mut text = "#ifndef USER_INPUTS_GLSL\n#define USER_INPUTS_GLSL\n".to_owned();
    if !shader.params.is_empty() {
        _ = writeln!(text, "layout(binding = {PARAMS_BINDING}, std140) uniform {PARAMS_BLOCK} {{");
        for (index, (name, size)) in shader.param_sizes().enumerate() {
            let kind = ["float", "vec2", "vec3", "vec4"][size - 1];
            _ = writeln!(text, "    layout(offset = {}) {kind} {name};", 16 * index);
        }
        text += "} params;\n";
    }
    for (binding, name) in (FIRST_USER_TEXTURE_BINDING..).zip(shader.textures.keys()) {
        _ = writeln!(text, "layout(binding = {binding}) uniform sampler2D {name};");
    }
    text + "#endif\n"
}

/// Takes our macros away. Of `users_names`, it renames those that our shaders declare too.
pub fn isolation(users_names: &BTreeSet<&str>) -> String {
    let mut macros: BTreeSet<&str> = shader_macros().into_iter().map(|(name, _)| name).collect();
    macros.extend(super::glsl::RECIPES.iter().filter_map(|recipe| recipe.define));
    let mut our_names = BTreeSet::new();
    for (_, text) in BUILT_IN_SOURCES.iter().filter(|(file, _)| !file.starts_with("user/")) {
        let defined = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
        macros.extend(defined.filter(|name| !name.ends_with("_GLSL")));
        our_names.extend(global_names(text));
    }
    let mut text = String::new();
    for name in macros {
        _ = writeln!(text, "#undef {name}");
    }
    for name in users_names.intersection(&our_names).filter(|name| !SHARED_NAMES.contains(name)) {
        _ = writeln!(text, "#define {name} {RENAMED_PREFIX}{name}");
    }
    text
}

/// The functions, constants, variables, types and blocks that a file declares.
pub fn global_names(text: &str) -> BTreeSet<&str> {
    let tokens = tokens(text);
    let mut names = BTreeSet::new();
    let mut depth = 0;
    let mut is_in_value = false;
    // The members of a block are global unless it has a name of its own.
    let mut is_block = false;
    let mut members = Vec::new();
    for pair in tokens.windows(2) {
        let [token, next] = [pair[0], pair[1]];
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "uniform" | "buffer" => is_block = true,
            "=" if depth == 0 => is_in_value = true,
            ";" | "," if depth == 0 => (is_in_value, is_block) = (false, false),
            _ => {}
        }
        if token == "}" && depth == 0 {
            names.extend(members.drain(..).filter(|_| next == ";"));
        }
        let is_word = token.starts_with(is_in_name) && !["layout", "in", "out"].contains(&token);
        if !is_word || is_in_value || !["(", "[", "{", "=", ";", ","].contains(&next) {
            continue;
        }
        if depth == 0 {
            names.insert(token);
        } else if depth == 1 && is_block && [";", "["].contains(&next) {
            members.push(token);
        }
    }
    names
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Words and single signs, with no comments and no lines for the preprocessor.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let after = |end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
        let length = if text.starts_with("//") || first == '#' {
            after("\n")
        } else if text.starts_with("/*") {
            after("*/")
        } else if first.is_whitespace() {
            first.len_utf8()
        } else {
            let word = text.find(|letter| !is_in_name(letter)).unwrap_or(text.len());
            tokens.push(&text[..word.max(first.len_utf8())]);
            word.max(first.len_utf8())
        };
        text = &text[length..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_declares_its_globals_and_nothing_that_it_only_uses() {
        let text = "#define A(x) x\nconst vec3 SNOW = mix(ICE, vec3(1), 0.5), ROCK[2] = vec3[](SNOW, SNOW); // int no;\n\
                    struct Pair { float a; float b; };\n/* float nor; */ float lerp(Pair pair) { float local; return 0.0; }\n\
                    layout(binding = 1) buffer Open { uint first; Pair rest[]; };\n\
                    layout(binding = 2) uniform Named { float member; } named;\nlayout(local_size_x = 8) in;";
        let expected = ["Named", "Open", "Pair", "ROCK", "SNOW", "first", "lerp", "named", "rest"];
        assert_eq!(global_names(text), expected.into());
    }
}

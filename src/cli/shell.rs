//! Writes commands that a user can paste into a shell.

use anyhow::Result;

/// A command for the user to paste into a POSIX shell.
pub fn shell_command(words: &[String]) -> Result<String> {
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}

/// A path as an argument that cannot be taken for an option.
pub fn path_argument(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
}

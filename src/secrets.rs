//! Keeps the passwords and query strings of URLs out of what is printed or saved.

/// The text with every URL in it cut down to its scheme, host and path.
pub fn hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        let (url, following) = after.split_at(url_length(before, after));
        shown += before;
        shown += "://";
        shown += without_secrets(url);
        rest = following;
    }
    shown + rest
}

/// The host that a URL names.
pub fn host_of(url: &str) -> &str {
    let after_scheme = url.split_once("://").map_or(url, |(_, after)| after);
    without_secrets(after_scheme).split('/').next().unwrap_or_default()
}

/// A URL in quotes may hold spaces. Any other ends at one, less the punctuation of its sentence.
fn url_length(before: &str, after: &str) -> usize {
    let before_scheme = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || ":/".contains(letter));
    let length = match before_scheme.chars().next_back() {
        Some(quote @ ('"' | '\'')) => after.find([quote, '\n']),
        _ => after.find(|letter: char| letter.is_whitespace() || letter == '"'),
    };
    // A backslash there escapes the quote.
    after[..length.unwrap_or(after.len())].trim_end_matches([':', ',', ';', '\\']).len()
}

/// `url` is what follows the scheme.
fn without_secrets(url: &str) -> &str {
    let no_query = url.split('?').next().unwrap_or_default();
    let authority = no_query.split('/').next().unwrap_or_default();
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    &no_query[host_start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_queries_go_and_all_else_stays() {
        for (text, shown) in [
            ("cannot read https://me:p@ss@host/a.tif?key=1: 404", "cannot read https://host/a.tif: 404"),
            (r#"{"url": "WMS:http://host/?layers=a b&key=1", "n": 1}"#, r#"{"url": "WMS:http://host/", "n": 1}"#),
            (r#""as \"http://host/a?key=1\" is""#, r#""as \"http://host/a\" is""#),
            ("'http://a/?k=1' and http://b/{y}@2x.png?k=2", "'http://a/' and http://b/{y}@2x.png"),
            ("what? a file", "what? a file"),
        ] {
            assert_eq!(hidden(text), shown);
        }
        assert_eq!(host_of("https://me:pass@host:81/a?b"), "host:81");
    }
}

//! Keeps the credentials that a URL may hold out of what is printed or saved.
//!
//! A key may stand in the password, the query or any folder of the path, and nothing tells it from a name there.
//! So only the host, a tile's numbers and a plain file name are shown.

/// Stands for the part of a path that is not shown.
pub const WITHHELD: &str = "...";
/// A file name with a longer run of letters and digits may be a key.
const LONGEST_WORD: usize = 15;
/// The length of a UUID, whose runs are short.
const UUID_LENGTH: usize = 36;

/// What may be shown of a URL, or of one of GDAL's addresses. Any other name stays as it is.
pub fn shown_url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let place = rest.split(['?', '#']).next().unwrap_or_default();
    let host = host_of(url);
    let Some((_authority, path)) = place.split_once('/') else { return format!("{scheme}://{host}") };

    let segments: Vec<&str> = path.split('/').collect();
    let is_shown = |&index: &usize| {
        let is_last = index + 1 == segments.len();
        if is_last { is_plain_file_name(segments[index]) } else { is_tile_number(segments[index]) }
    };
    let first_shown = (0..segments.len()).rev().take_while(is_shown).last().unwrap_or(segments.len());
    let mut shown = vec![host];
    shown.extend((first_shown > 0).then_some(WITHHELD));
    shown.extend(&segments[first_shown..]);
    format!("{scheme}://{}", shown.join("/"))
}

/// The host that a URL names, with its port. It also takes what a parser of URLs refuses: spaces, GDAL's prefixes, and
/// the tail of a URL that [`hidden`] cuts from a message.
pub fn host_of(url: &str) -> &str {
    let after_scheme = url.split_once("://").map_or(url, |(_, after)| after);
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

/// A level, column or row, or its placeholder.
fn is_tile_number(segment: &str) -> bool {
    let is_number = segment.len() <= 8 && segment.bytes().all(|letter| letter.is_ascii_digit());
    is_number || ["{z}", "{x}", "{y}", "{-y}"].contains(&segment)
}

fn is_plain_file_name(name: &str) -> bool {
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| (1..=5).contains(&extension.len()));
    let is_plain = |letter: char| letter.is_alphanumeric() || "._-@{}% ".contains(letter);
    let has_long_word = name.split(|letter: char| !letter.is_alphanumeric()).any(|word| word.len() > LONGEST_WORD);
    let has_uuid =
        name.split(|letter: char| !letter.is_ascii_hexdigit() && letter != '-').any(|run| run.len() >= UUID_LENGTH);
    is_tile_number(name) || has_extension && name.chars().all(is_plain) && !has_long_word && !has_uuid
}

/// A message with each URL in it as [`shown_url`] has it. It is for prose that may quote a library or the user.
pub fn hidden(message: &str) -> String {
    let mut shown = String::with_capacity(message.len());
    let mut rest = message;
    while let Some(start) = rest.find("://") {
        let (before, after) = rest.split_at(start);
        let (url, following) = after.split_at(url_length(before, after));
        shown += before;
        shown += &shown_url(url);
        rest = following;
    }
    shown + rest
}

/// From the `://` on. A URL in quotes may hold spaces. Any other ends at one, less the punctuation of its sentence.
fn url_length(before: &str, after: &str) -> usize {
    let before_scheme = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || ":/".contains(letter));
    let length = match before_scheme.chars().next_back() {
        Some(quote @ ('"' | '\'')) => after.find([quote, '\n']),
        _ => after.find(|letter: char| letter.is_whitespace() || letter == '"'),
    };
    // A backslash there escapes the quote.
    after[..length.unwrap_or(after.len())].trim_end_matches([':', ',', ';', '\\']).len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_host_the_numbers_and_the_file_name_are_shown() {
        for (message, shown) in [
            ("cannot read https://me:p@ss@host/a.tif?key=1: 404", "cannot read https://host/a.tif: 404"),
            (r#"url = "WMS:http://host/?layers=a b&key=1" #"#, r#"url = "WMS:http://host/" #"#),
            ("'http://a/?k=1' and http://b/{y}@2x.png?k=2", "'http://a/' and http://b/{y}@2x.png"),
            ("http://a/services;key=1/tiles/{z}/{x}/{y}.png", "http://a/.../{z}/{x}/{y}.png"),
            ("http://a/word/3/2/1 http://a/get/token", "http://a/.../3/2/1 http://a/..."),
            ("what? a file", "what? a file"),
        ] {
            assert_eq!(hidden(message), shown);
            assert_eq!(hidden(shown), shown);
        }
        assert_eq!(host_of("https://me:pass@host:81/a?b"), "host:81");
    }

    #[test]
    fn a_key_is_withheld_wherever_it_stands() {
        let places = [
            "https://me:KEY@host/a.tif",
            "https://host/a.tif?token=KEY",
            "https://host/a.tif#KEY",
            "https://host/KEY/a.tif",
            "https://host/v1/KEY/{z}/{x}/{y}.png",
            "https://host/{z}/{x}/{y}.png;key=KEY",
            "https://host/{z}/{x}/{y}/KEY.png",
            "WMS:https://host/wms/KEY",
        ];
        let key = prop_oneof!["[a-zA-Z0-9]{16,40}", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"];
        crate::terrain::tests::for_seeded(200, (prop::sample::select(places.to_vec()), key), |(place, key)| {
            assert!(!shown_url(&place.replace("KEY", &key)).contains(&key), "{place}");
        });
    }
}

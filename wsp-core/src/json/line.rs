//! JSON text from elsewhere, made fit for a reply.

use super::reader::Reader;

/// Checks a program's output and puts it on one line. It keeps its numbers, its escapes and the order of its keys.
pub(crate) fn one_line(text: String, nesting: usize) -> Result<String, String> {
    let json = text.trim_start_matches('\u{feff}');
    let mut reader = Reader::new(json, nesting);
    reader.skip().and_then(|()| reader.end()).map_err(|fault| reader.explain(fault, nesting))?;
    let mark = text.len() - json.len();
    let mut bytes = text.into_bytes();
    bytes.drain(..mark);
    // In valid JSON, a line's end and the indentation after it lie between tokens.
    let (mut kept, mut at) = (0, 0);
    while at < bytes.len() {
        at = bytes.len() - bytes[at..].trim_ascii_start().len();
        let line = memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
        if kept != at {
            bytes.copy_within(at..at + line, kept);
        }
        (kept, at) = (kept + line, at + line);
    }
    bytes.truncate(kept);
    Ok(String::from_utf8(bytes).expect("only ASCII was removed"))
}

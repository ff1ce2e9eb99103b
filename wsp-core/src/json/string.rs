//! JSON strings: finding their ends, and their escapes in both directions.

use std::ops::Range;

/// The first index from `at` of a quote, backslash or control character, or else the length.
#[inline(always)]
pub(super) fn plain_until(bytes: &[u8], at: usize) -> usize {
    // Keys and many values end within two words.
    for at in [at, at + 8] {
        let Some(&word) = bytes.get(at..).and_then(<[u8]>::first_chunk) else { break };
        if let Some(offset) = first_special(word) {
            return at + offset;
        }
    }
    long_plain_until(bytes, at)
}

#[inline(never)]
fn long_plain_until(bytes: &[u8], at: usize) -> usize {
    let plain = bytes[at..].as_chunks().0.iter().take_while(|&&block| !has_special(block)).count();
    let mut at = at + plain * BLOCK;
    while let Some(&word) = bytes[at..].first_chunk() {
        match first_special(word) {
            Some(offset) => return at + offset,
            None => at += 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| !is_special(byte)).count()
}

const BLOCK: usize = 16;

#[inline(always)]
const fn is_special(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

/// Written without an early exit, so that it compiles to a few vector instructions.
#[inline(always)]
fn has_special(block: [u8; BLOCK]) -> bool {
    let mut found = false;
    for byte in &block {
        found |= is_special(*byte);
    }
    found
}

#[inline(always)]
fn first_special(word: [u8; 8]) -> Option<usize> {
    const EACH: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(word);
    // A subtraction borrows at the first byte below the limit; later bytes may be marked wrongly.
    let below = |flip: u8, limit: u8| {
        (word ^ (EACH * u64::from(flip))).wrapping_sub(EACH * u64::from(limit))
    };
    // Flipping bit 1 puts the quote next to the control characters.
    let marks = (below(2, b' ' + 1) | below(b'\\', 1)) & !word & (EACH << 7);
    (marks != 0).then(|| marks.trailing_zeros() as usize / 8)
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
#[inline]
pub(super) fn unescape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| match *bytes.get(at..at + 6)? {
        [b'\\', b'u', a, b, c, d] => {
            let unit = [a, b, c, d]
                .into_iter()
                .fold(0, |unit, digit| unit << 4 | i32::from(HEX[usize::from(digit)]));
            u16::try_from(unit).ok()
        }
        _ => None,
    };
    let short = match bytes.get(1)? {
        b'"' => '"',
        b'\\' => '\\',
        b'/' => '/',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let first = unit(0)?;
            return match char::from_u32(first.into()) {
                Some(character) => Some((character, 6)),
                None => Some((char::decode_utf16([first, unit(6)?]).next()?.ok()?, 12)),
            };
        }
    };
    Some((short, 2))
}

/// Each byte's value as a hexadecimal digit, or -1.
static HEX: [i8; 256] = {
    let (mut table, mut byte) = ([-1; 256], 0);
    while byte < 128 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            table[byte] = digit as i8;
        }
        byte += 1;
    }
    table
};

/// What to write for each byte of a string. The last byte of an entry is its length.
static ESCAPES: [[u8; 8]; 256] = {
    let (mut table, mut index, hex) = ([[0; 8]; 256], 0, b"0123456789abcdef");
    while index < 256 {
        table[index] = match index as u8 {
            byte @ (b'"' | b'\\') => [b'\\', byte, 0, 0, 0, 0, 0, 2],
            b'\n' => [b'\\', b'n', 0, 0, 0, 0, 0, 2],
            b'\r' => [b'\\', b'r', 0, 0, 0, 0, 0, 2],
            b'\t' => [b'\\', b't', 0, 0, 0, 0, 0, 2],
            ..b' ' => [b'\\', b'u', b'0', b'0', hex[index / 16], hex[index % 16], 0, 6],
            byte => [byte, 0, 0, 0, 0, 0, 0, 1],
        };
        index += 1;
    }
    table
};

/// Appends `text` as a JSON string.
pub(crate) fn write_string(text: &str, out: &mut Vec<u8>) {
    quote(text.as_bytes(), out, b"\"");
}

/// As [`write_string`], for text that is in `out` itself.
pub(crate) fn write_string_within(text: Range<usize>, out: &mut Vec<u8>) {
    const PIECE: usize = 16 * BLOCK;
    let mut buffer = [0; PIECE];
    out.push(b'"');
    for start in text.clone().step_by(PIECE) {
        let piece = &mut buffer[..(text.end - start).min(PIECE)];
        piece.copy_from_slice(&out[start..][..piece.len()]);
        write_long(piece, out);
    }
    out.push(b'"');
}

/// As [`write_key`]. For a constant, the test for escapes is made by the compiler.
#[inline(always)]
pub(super) fn write_field_name(name: &'static str, out: &mut Vec<u8>) {
    let (mut key, length) = ([b'"'; 2 * BLOCK], name.len());
    if length + 3 > key.len() || !is_plain(name.as_bytes()) {
        return write_key(name, out);
    }
    key[1..=length].copy_from_slice(name.as_bytes());
    key[length + 2] = b':';
    out.extend_from_slice(&key[..length + 3]);
}

#[inline(always)]
fn is_plain(mut text: &[u8]) -> bool {
    while let [first, rest @ ..] = text
        && !is_special(*first)
    {
        text = rest;
    }
    text.is_empty()
}

/// Appends `key` as a JSON string, and a colon.
pub(super) fn write_key(key: &str, out: &mut Vec<u8>) {
    quote(key.as_bytes(), out, b"\":");
}

#[inline(always)]
fn quote(text: &[u8], out: &mut Vec<u8>, ending: &[u8]) {
    out.push(b'"');
    // A short string is checked and copied as two pieces that may overlap, with no loop or call.
    let is_written = match text.len() {
        8..=16 => write_ends::<8>(text, out),
        4..8 => write_ends::<4>(text, out),
        2..4 => write_ends::<2>(text, out),
        _ => false,
    };
    if !is_written {
        write_long(text, out);
    }
    out.extend_from_slice(ending);
}

/// Appends a text of between `N` and twice `N` bytes, unless it needs an escape.
#[inline(always)]
fn write_ends<const N: usize>(text: &[u8], out: &mut Vec<u8>) -> bool {
    let (Some(head), Some(tail)) = (text.first_chunk::<N>(), text.last_chunk::<N>()) else {
        return false;
    };
    let mut both = [b' '; BLOCK];
    both[..N].copy_from_slice(head);
    both[N..2 * N].copy_from_slice(tail);
    // Half a block would be checked a byte at a time.
    let needs_escape = match both.first_chunk() {
        Some(&word) if N < 8 => first_special(word).is_some(),
        _ => has_special(both),
    };
    if needs_escape {
        return false;
    }
    let end = out.len() + text.len();
    out.extend_from_slice(head);
    out.truncate(end - N);
    out.extend_from_slice(tail);
    true
}

#[inline(never)]
fn write_long(mut text: &[u8], out: &mut Vec<u8>) {
    loop {
        let (blocks, rest) = text.as_chunks();
        let plain = match blocks.iter().position(|&block| has_special(block)) {
            Some(index) => index * BLOCK,
            None if text.last_chunk().is_some_and(|&last| !has_special(last)) => text.len(),
            None => text.len() - rest.len(),
        };
        out.extend_from_slice(&text[..plain]);
        if plain == text.len() {
            return;
        }
        text = write_dense(&text[plain..], out);
    }
}

/// Escapes the start of `text`, as far as escapes come thickly, and gives the rest. There is no
/// branch for each byte, which matters for JSON inside JSON.
fn write_dense<'t>(mut text: &'t [u8], out: &mut Vec<u8>) -> &'t [u8] {
    let mut escaped = [0; 256 + 8];
    loop {
        let (piece, rest) = text.split_at(text.len().min(2 * BLOCK));
        let mut length = 0_u8;
        for &byte in piece {
            let escape = ESCAPES[usize::from(byte)];
            escaped[usize::from(length)..][..8].copy_from_slice(&escape);
            length = length.wrapping_add(escape[7]);
        }
        out.extend_from_slice(&escaped[..usize::from(length)]);
        text = rest;
        if usize::from(length) == piece.len() {
            return text;
        }
    }
}

//! JSON numbers.

/// A number as it was written.
#[derive(Clone, Copy)]
pub(crate) enum Number<'a> {
    /// A short run of digits, which is by far the commonest form.
    Small(i64),
    /// Any other: it has a fraction, an exponent or many digits, or is `-0`.
    Text(&'a str),
}

impl<'a> Number<'a> {
    /// Reads the number at `start`, and gives the index after it.
    #[inline(always)]
    pub(super) fn read(text: &'a str, start: usize) -> Option<(Self, usize)> {
        let bytes = text.as_bytes();
        let negative = bytes.get(start) == Some(&b'-');
        let first = start + usize::from(negative);
        let (mut at, mut value) = (first, 0_i64);
        while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            at += 1;
        }
        if at == first || (bytes[first] == b'0' && at > first + 1) {
            return None;
        }
        let whole = at;
        if bytes.get(at) == Some(&b'.') {
            at = digits(bytes, at + 1)?;
        }
        if let Some(b'e' | b'E') = bytes.get(at) {
            let signed = matches!(bytes.get(at + 1), Some(b'+' | b'-'));
            at = digits(bytes, at + 1 + usize::from(signed))?;
        }
        let number = match negative {
            _ if at != whole || at - first > 18 => Self::Text(&text[start..at]),
            false => Self::Small(value),
            true if value == 0 => Self::Text("-0"),
            true => Self::Small(-value),
        };
        Some((number, at))
    }

    /// The nearest float, which is infinite for a number too large.
    #[inline]
    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Small(value) => value as f64,
            Self::Text(text) => text.parse().expect("JSON's numbers are all Rust floats"),
        }
    }

    /// The exact value of a whole number, however it is written (`3`, `3.0`, `0.3e1`).
    /// One beyond `i128` gives the nearest that fits.
    #[inline]
    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::Small(value) => Some(value.into()),
            Self::Text(text) => whole(text),
        }
    }
}

/// The index after one or more digits.
#[inline]
fn digits(bytes: &[u8], start: usize) -> Option<usize> {
    let count = bytes.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then_some(start + count)
}

fn whole(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (units, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // Through a float, so that an absurd exponent saturates.
    let point = (exponent.parse::<f64>().ok()? as i64).saturating_add(units.len() as i64);
    let (mut value, mut place) = (0_i128, 0);
    for digit in units.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0')) {
        if place < point {
            value = value.saturating_mul(10).saturating_add(sign * digit);
        } else if digit != 0 {
            return None;
        }
        place += 1;
    }
    let zeros = point.saturating_sub(place).clamp(0, 40);
    Some((0..zeros).fold(value, |value, _| value.saturating_mul(10)))
}

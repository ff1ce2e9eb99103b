//! JSON numbers.

/// A number's value, where that falls out of reading it.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    /// Up to 18 digits and nothing else.
    Integer(i64),
    /// Digits that a float holds exactly, with a point among them, and no exponent.
    Decimal(f64),
    /// Any other, and `-0`. Its value must be had from its text.
    Long,
}

const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

impl Number {
    /// Reads the number at `start`, and gives the index after it.
    #[inline(always)]
    pub(super) fn read(bytes: &[u8], start: usize) -> Option<(Self, usize)> {
        let negative = bytes.get(start) == Some(&b'-');
        let first = start + usize::from(negative);
        let (value, point) = digits(bytes, first, 0)?;
        if bytes[first] == b'0' && point > first + 1 {
            return None;
        }
        let (number, end) = match bytes.get(point) {
            Some(b'.') => {
                let (value, end) = digits(bytes, point + 1, value)?;
                // Both operands are exact, so the quotient is correctly rounded.
                let quotient =
                    |power: &f64| if negative { -(value as f64) } else { value as f64 } / power;
                let power =
                    POWERS.get(end - point - 1).filter(|_| end - first <= 19 && value <= 1 << 53);
                (power.map(quotient).map_or(Self::Long, Self::Decimal), end)
            }
            _ if point - first > 18 || (negative && value == 0) => (Self::Long, point),
            _ => (Self::Integer(if negative { -value } else { value }), point),
        };
        if let Some(b'e' | b'E') = bytes.get(end) {
            let signed = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
            return Some((Self::Long, digits(bytes, end + 1 + usize::from(signed), 0)?.1));
        }
        Some((number, end))
    }

    /// As [`Self::read`], for an [`Integer`](Self::Integer) without a sign.
    #[inline(always)]
    pub(super) fn read_natural(bytes: &[u8], start: usize) -> Option<(u64, usize)> {
        let (value, end) = digits(bytes, start, 0)?;
        let is_plain = end - start <= if bytes[start] == b'0' { 1 } else { 18 };
        (is_plain && !matches!(bytes.get(end), Some(b'.' | b'e' | b'E')))
            .then_some((value as u64, end))
    }

    /// The float nearest to a number's text, which is infinite for one too large.
    pub(crate) fn float(text: &str) -> f64 {
        text.parse().expect("JSON's numbers are all Rust floats")
    }

    /// The exact value of a whole number, however it is written (`3`, `3.0`, `0.3e1`).
    /// One beyond `i128` gives the nearest that fits.
    pub(crate) fn whole(text: &str) -> Option<i128> {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (units, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        // Through a float, so that an absurd exponent saturates.
        let point = (Self::float(exponent) as i64).saturating_add(units.len() as i64);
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
}

/// Appends one or more digits to `value`, wrapping if need be, and gives the index after them.
#[inline(always)]
fn digits(bytes: &[u8], start: usize, mut value: i64) -> Option<(i64, usize)> {
    let mut at = start;
    while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        at += 1;
    }
    (at > start).then_some((value, at))
}

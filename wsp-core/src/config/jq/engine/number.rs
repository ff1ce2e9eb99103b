//! jq's numbers: doubles, which keep the digits they were written with until they are computed on.

use std::cmp::Ordering;
use std::fmt;

use ecow::{EcoString, eco_format};

/// jq rounds a literal to this many digits before it makes a double of it.
const DOUBLE_DIGITS: usize = 17;

#[derive(Clone)]
pub(crate) struct Number {
    pub(super) float: f64,
    literal: Option<EcoString>,
}

impl From<f64> for Number {
    fn from(float: f64) -> Self {
        Self { float, literal: None }
    }
}

impl Number {
    /// Accepts more than JSON does, as jq does: `+1`, `.5`, `01`, `nan`, `infinity`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let float: f64 = text.parse().ok()?;
        let unsigned = text.trim_start_matches(['+', '-']);
        if unsigned.starts_with(char::is_alphabetic) {
            return Some(float.into());
        }
        let is_plain = unsigned.len() <= DOUBLE_DIGITS
            && !text.starts_with('+')
            && !unsigned.starts_with('0')
            && unsigned.bytes().all(|byte| byte.is_ascii_digit());
        if is_plain {
            return Some(Self { float, literal: Some(text.into()) });
        }
        let decimal = Decimal::parse(text)?;
        Some(Self {
            float: decimal.rounded().unwrap_or(float),
            literal: Some(eco_format!("{decimal}")),
        })
    }

    pub(super) fn negated(&self) -> Self {
        let Some(text) = &self.literal else { return (-self.float).into() };
        match text.strip_prefix('-') {
            Some(positive) => Self { float: -self.float, literal: Some(positive.into()) },
            None if self.float == 0.0 => self.clone(),
            None => Self { float: -self.float, literal: Some(eco_format!("-{text}")) },
        }
    }

    pub(super) fn abs(&self) -> Self {
        if self.float.is_sign_negative() { self.negated() } else { self.clone() }
    }

    /// Whether it is neither NaN nor an infinity that was computed.
    pub(super) fn is_json(&self) -> bool {
        self.literal.is_some() || self.float.is_finite()
    }

    /// Two literals are compared by all their digits. `None` if either number is NaN.
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self.float.partial_cmp(&other.float)?, &self.literal, &other.literal) {
            (Ordering::Equal, Some(left), Some(right)) if left != right => {
                let (left, right) = (Decimal::parse(left)?, Decimal::parse(right)?);
                let order = left.magnitude().cmp(&right.magnitude());
                Some(if left.is_negative { order.reverse() } else { order })
            }
            (order, ..) => Some(order),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(literal) = &self.literal {
            return f.write_str(literal);
        }
        let float = self.float.clamp(f64::MIN, f64::MAX);
        if float.is_nan() {
            return f.write_str("null");
        }
        if float == 0.0 || (1e-4..1e16).contains(&float.abs()) {
            return write!(f, "{float}");
        }
        let scientific = format!("{float:e}");
        let (mantissa, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
        match (0..digits + 15).contains(&exponent) {
            true => write!(f, "{float}"),
            false => write!(f, "{mantissa}e{exponent:+03}"),
        }
    }
}

/// `digits` times ten to the power of `exponent`.
struct Decimal {
    is_negative: bool,
    /// With no leading zero, unless that is all.
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.trim_start_matches(['+', '-']);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut digits = [whole, fraction].concat();
        digits.drain(..digits.find(|digit| digit != '0').unwrap_or(digits.len() - 1));
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        Some(Self { is_negative: text.starts_with('-'), digits, exponent })
    }

    /// The power of ten of the first digit.
    fn scale(&self) -> i64 {
        self.exponent + self.digits.len() as i64 - 1
    }

    fn magnitude(&self) -> Option<(i64, &str)> {
        (self.digits != "0").then(|| (self.scale(), self.digits.trim_end_matches('0')))
    }

    /// The double, if there are too many digits: rounded first in decimal, half to even.
    fn rounded(&self) -> Option<f64> {
        let (kept, dropped) = self.digits.split_at_checked(DOUBLE_DIGITS)?;
        let kept: u64 = kept.parse().ok()?;
        let rounds_up = match dropped.trim_end_matches('0') {
            "5" => kept % 2 == 1,
            rest => rest > "5",
        };
        let sign = if self.is_negative { "-" } else { "" };
        let exponent = self.exponent + dropped.len() as i64;
        format!("{sign}{}e{exponent}", kept + u64::from(rounds_up)).parse().ok()
    }
}

/// The scientific string of the General Decimal Arithmetic specification.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.exponent <= 0 && self.scale() >= -6;
        let decimals = if is_plain { -self.exponent as usize } else { self.digits.len() - 1 };
        let padded = "0".repeat((decimals + 1).saturating_sub(self.digits.len())) + &self.digits;
        let (whole, fraction) = padded.split_at(padded.len() - decimals);
        let sign = if self.is_negative { "-" } else { "" };
        write!(f, "{sign}{whole}{}{fraction}", if decimals > 0 { "." } else { "" })?;
        if is_plain { Ok(()) } else { write!(f, "E{:+}", self.scale()) }
    }
}

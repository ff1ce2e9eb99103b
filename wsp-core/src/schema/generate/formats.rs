//! What a `format` stands for. In JSON Schema it is only an annotation.

use std::ops::RangeInclusive;

use schemars::Schema;
use serde_json::Value;

/// The integers that a Rust type of this format holds, up to 64 bits.
pub(in crate::schema) fn integer_range(format: &str) -> Option<RangeInclusive<i128>> {
    let (is_signed, bits) = match format.strip_prefix("uint") {
        Some(bits) => (false, bits),
        None => (true, format.strip_prefix("int")?),
    };
    let bits = if bits.is_empty() { usize::BITS } else { bits.parse().ok()? };
    [8, 16, 32, 64].contains(&bits).then(|| match is_signed {
        true => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        false => 0..=(1 << bits) - 1,
    })
}

/// What a string of this format is, to follow "must be".
pub(in crate::schema) fn text_form(format: &str) -> Option<&'static str> {
    Some(match format {
        "uuid" => "a UUID, such as 123e4567-e89b-12d3-a456-426614174000",
        "date" => "a date, such as 2024-01-31",
        "date-time" => "a date and time with an offset, such as 2024-01-31T09:30:00Z",
        "partial-date-time" => "a date and time, such as 2024-01-31T09:30:00",
        "zoned-date-time" => "a date, time and zone, such as 2024-01-31T09:30:00[Europe/Paris]",
        "partial-time" => "a time, such as 09:30:00",
        "duration" => "an ISO 8601 duration, such as PT1H30M",
        "ip" => "an IP address, such as 192.0.2.1 or 2001:db8::1",
        "ipv4" => "an IPv4 address, such as 192.0.2.1",
        "ipv6" => "an IPv6 address, such as 2001:db8::1",
        "uri" => "a URL, such as https://example.com/page",
        "email" => "an email address, such as name@example.com",
        _ => return None,
    })
}

/// The pattern that [`spell_out`] gives a string of this format.
pub(in crate::schema) fn format_pattern(format: &str) -> Option<&'static str> {
    match format {
        "email" => Some(r"^[^@\s]+@[^@\s]+$"),
        "uri" => Some(r"^[A-Za-z][A-Za-z0-9+.-]*:\S*$"),
        _ => None,
    }
}

/// Adds the assertions that the schema's `format` stands for.
pub(super) fn spell_out(schema: &mut Schema) {
    let format = schema.get("format").and_then(Value::as_str).unwrap_or_default();
    let (pattern, range) = (format_pattern(format), integer_range(format));
    if let Some(pattern) = pattern {
        schema.ensure_object().entry("pattern").or_insert(pattern.into());
    }
    let Some(range) = range else { return };
    let (min, max) = (Value::from(*range.start() as i64), Value::from(*range.end() as u64));
    for (keyword, own, sign) in [("minimum", min, 1.0), ("maximum", max, -1.0)] {
        let tightness = |bound: &Value| bound.as_f64().map(|bound| bound * sign);
        if schema.get(keyword).and_then(tightness) < tightness(&own) {
            schema.insert(keyword.into(), own);
        }
    }
}

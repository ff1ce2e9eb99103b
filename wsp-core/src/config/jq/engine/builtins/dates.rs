//! Dates. A "broken-down time" is the array `[year, month from 0, day, hour, minute, second,
//! day of the week, day of the year]`.

use std::time::UNIX_EPOCH;

use super::super::{Result, Stop, Value, error};
use super::Table;
use crate::sys::Zone;
use crate::sys::calendar::Time;

pub(super) const TABLE: Table = &[
    ("now", 0, |_, _| Ok(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64().into())),
    ("gmtime", 0, |input, _| break_down(&input, Zone::Utc, "gmtime")),
    ("localtime", 0, |input, _| break_down(&input, Zone::Local, "localtime")),
    ("mktime", 0, |input, _| {
        input.as_array().ok_or_else(|| error("mktime requires array inputs"))?;
        match time(&input, "mktime")?.normalize(Zone::Utc) {
            // Which is how the C library reports a failure.
            -1 => Err(error("invalid gmtime representation")),
            seconds => Ok((seconds as f64).into()),
        }
    }),
    ("strftime", 1, |input, args| format(input, &args[0], Zone::Utc, "strftime/1")),
    ("strflocaltime", 1, |input, args| format(input, &args[0], Zone::Local, "strflocaltime/1")),
    ("strptime", 1, |input, args| parse(&input, &args[0])),
];

fn break_down(seconds: &Value, zone: Zone, function: &str) -> Result {
    let seconds =
        seconds.as_float().ok_or_else(|| error(format!("{function}() requires numeric inputs")))?;
    let time = Time::at(seconds as i64, zone).filter(|_| !seconds.is_nan());
    let time =
        time.ok_or_else(|| error("error converting number of seconds since epoch to datetime"))?;
    let mut fields = time.fields().map(f64::from);
    fields[5] += seconds - seconds.floor();
    Ok(fields.into_iter().collect())
}

fn time(fields: &Value, function: &str) -> Result<Time> {
    let numbers = fields.as_array().and_then(|fields| {
        let number = |field: &Value| {
            field.as_float().filter(|float| !float.is_nan()).map(|float| float as i32)
        };
        fields.iter().take(8).map(number).collect::<Option<Vec<_>>>()
    });
    Ok(Time::from_fields(
        &numbers.ok_or_else(|| error(format!("{function} requires parsed datetime inputs")))?,
    ))
}

fn format(input: Value, format: &Value, zone: Zone, function: &str) -> Result {
    let fields =
        if let Value::Number(_) = input { break_down(&input, zone, function)? } else { input };
    let mut time = time(&fields, function)?;
    let format =
        format.as_str().ok_or_else(|| error(format!("{function} requires a string format")))?;
    time.normalize(zone);
    time.format(format).map(Value::from).ok_or_else(|| Stop::Unsupported("this date format".into()))
}

fn parse(text: &Value, format: &Value) -> Result {
    let both = text.as_str().zip(format.as_str());
    let (text, format) =
        both.ok_or_else(|| error("strptime/1 requires string inputs and arguments"))?;
    let parsed = Time::parse(text, format)
        .filter(|(_, rest)| rest.chars().next().is_none_or(|c| c.is_ascii_whitespace()));
    let (time, rest) = parsed
        .ok_or_else(|| error(format!("date \"{text}\" does not match format \"{format}\"")))?;
    let fields = time.fields().into_iter().map(|field| f64::from(field).into());
    Ok(fields.chain((!rest.is_empty()).then(|| Value::from(rest))).collect())
}

//! chrono's calendar, since the C library here has no `strptime`, and aborts on a format that it
//! does not know.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{
    DateTime, Datelike, Local, NaiveDate, NaiveDateTime, TimeDelta, TimeZone, Timelike, Utc,
};

use crate::sys::{UNKNOWN_DAYS, Zone};

/// A date and a time of day.
pub(crate) struct Time {
    fields: [i32; 8],
    zone: Zone,
}

impl Time {
    /// The time at `seconds` after 1970, unless its year is out of range.
    pub(crate) fn at(seconds: i64, zone: Zone) -> Option<Self> {
        let moment = DateTime::from_timestamp(seconds, 0)?;
        let time = match zone {
            Zone::Utc => moment.naive_utc(),
            Zone::Local => {
                moment.naive_utc().checked_add_offset(*moment.with_timezone(&Local).offset())?
            }
        };
        let (weekday, day) = (time.weekday().num_days_from_sunday(), time.ordinal0());
        let mut fields =
            [0, time.month0(), time.day(), time.hour(), time.minute(), time.second(), weekday, day]
                .map(u32::cast_signed);
        fields[0] = time.year();
        Some(Self { fields, zone })
    }

    /// Takes the start of what [`fields`](Self::fields) gives, in or out of range.
    pub(crate) fn from_fields(given: &[i32]) -> Self {
        let mut fields = [1900, 0, 0, 0, 0, 0, 0, 0];
        fields.iter_mut().zip(given).take(6).for_each(|(field, given)| *field = *given);
        Self { fields, zone: Zone::Utc }
    }

    /// The year, month from 0, day, hour, minute, second, day of the week and day of the year.
    pub(crate) fn fields(&self) -> [i32; 8] {
        self.fields
    }

    /// What the clock shows, with each field that is out of range carried into the next.
    fn on_the_clock(&self) -> Option<NaiveDateTime> {
        let [year, month, ..] = self.fields;
        let (year, month) = (year.checked_add(month.div_euclid(12))?, month.rem_euclid(12));
        let first = NaiveDate::from_ymd_opt(year, month.cast_unsigned() + 1, 1)?;
        let [_, _, day, hour, minute, second, ..] = self.fields.map(i64::from);
        let seconds = (((day - 1) * 24 + hour) * 60 + minute) * 60 + second;
        NaiveDateTime::from(first).checked_add_signed(TimeDelta::seconds(seconds))
    }

    fn local(&self) -> Option<DateTime<Local>> {
        let clock = self.on_the_clock()?;
        // The clock skips an hour when summer time starts.
        let after_gap = || clock.checked_add_signed(TimeDelta::hours(1));
        let moment = |clock| Local.from_local_datetime(&clock).earliest();
        moment(clock).or_else(|| moment(after_gap()?))
    }

    /// Brings every field into range, and gives the seconds after 1970, or else -1.
    pub(crate) fn normalize(&mut self, zone: Zone) -> i64 {
        let seconds = match zone {
            Zone::Utc => self.on_the_clock().map(|clock| clock.and_utc().timestamp()),
            Zone::Local => self.local().map(|moment| moment.timestamp()),
        };
        if let Some(time) = seconds.and_then(|seconds| Self::at(seconds, zone)) {
            *self = time;
        }
        seconds.unwrap_or(-1)
    }

    /// `strftime`. `None` if chrono does not know the format.
    pub(crate) fn format(&self, format: &str) -> Option<String> {
        let mut text = String::new();
        let shown = match self.zone {
            Zone::Utc => Utc.from_utc_datetime(&self.on_the_clock()?).format(format),
            Zone::Local => self.local()?.format(format),
        };
        write!(text, "{shown}").ok().map(|()| text)
    }

    /// `strptime`: the time, and the rest of the text.
    pub(crate) fn parse<'a>(text: &'a str, format: &str) -> Option<(Self, &'a str)> {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(format)).ok()?;
        if let Some(seconds) = parsed.timestamp() {
            return Some((Self::at(seconds, Zone::Local)?, rest));
        }
        let short_year = parsed.year_mod_100().map(|year| year + if year < 69 { 2000 } else { 1900 });
        let year = parsed.year().or(short_year);
        let date = parsed.to_naive_date().ok();
        let (month, day) = date.map_or((parsed.month(), parsed.day()), |date| {
            (Some(date.month()), Some(date.day()))
        });
        let hour = parsed.hour_div_12().unwrap_or(0) * 12 + parsed.hour_mod_12().unwrap_or(0);
        let mut fields = [None, month.map(|month| month - 1), day, Some(hour)]
            .into_iter()
            .chain([parsed.minute(), parsed.second()])
            .map(|field| field.unwrap_or(0).cast_signed())
            .collect::<Vec<_>>();
        fields[0] = year.unwrap_or(1900);
        let mut time = Self::from_fields(&fields);
        (time.fields[6], time.fields[7]) = UNKNOWN_DAYS;
        if year.is_some() || month.is_some() || day.is_some() {
            let mut midnight = Self::from_fields(&fields[..3]);
            midnight.normalize(Zone::Utc);
            time.fields[6..].copy_from_slice(&midnight.fields[6..]);
        }
        Some((time, rest))
    }
}

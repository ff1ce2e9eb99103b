//! The C library's calendar, whose formats are the ones that jq's users know.

use std::ffi::CString;

use crate::sys::{UNKNOWN_DAYS, Zone};

/// A date and a time of day.
pub(crate) struct Time(libc::tm);

impl Time {
    fn zeroed() -> Self {
        // SAFETY: its fields are integers and a pointer that may be null.
        Self(unsafe { std::mem::zeroed() })
    }

    /// The time at `seconds` after 1970, unless its year is out of range.
    pub(crate) fn at(seconds: i64, zone: Zone) -> Option<Self> {
        let (mut time, seconds) = (Self::zeroed(), seconds as _);
        // SAFETY: both pointers are to live values.
        let filled = unsafe {
            match zone {
                Zone::Utc => libc::gmtime_r(&seconds, &mut time.0),
                Zone::Local => libc::localtime_r(&seconds, &mut time.0),
            }
        };
        (!filled.is_null()).then_some(time)
    }

    /// Takes the start of what [`fields`](Self::fields) gives, in or out of range.
    pub(crate) fn from_fields(fields: &[i32]) -> Self {
        let Self(mut tm) = Self::zeroed();
        let field = |index| fields.get(index).copied();
        tm.tm_year = field(0).map_or(0, |year| year.saturating_sub(1900));
        [tm.tm_mon, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec] =
            [1, 2, 3, 4, 5].map(|index| field(index).unwrap_or(0));
        Self(tm)
    }

    /// The year, month from 0, day, hour, minute, second, day of the week and day of the year.
    pub(crate) fn fields(&self) -> [i32; 8] {
        let tm = &self.0;
        [
            tm.tm_year.saturating_add(1900),
            tm.tm_mon,
            tm.tm_mday,
            tm.tm_hour,
            tm.tm_min,
            tm.tm_sec,
            tm.tm_wday,
            tm.tm_yday,
        ]
    }

    /// Brings every field into range, and gives the seconds after 1970.
    #[allow(clippy::useless_conversion, reason = "time_t is narrower on some systems")]
    pub(crate) fn normalize(&mut self, zone: Zone) -> i64 {
        self.0.tm_isdst = -1;
        // SAFETY: the pointer is to a live value.
        i64::from(unsafe {
            match zone {
                Zone::Utc => libc::timegm(&mut self.0),
                Zone::Local => libc::mktime(&mut self.0),
            }
        })
    }

    /// `strftime`. `None` if the format has a NUL, or asks for a huge width.
    pub(crate) fn format(&self, format: &str) -> Option<String> {
        let (mut text, pattern) = (vec![0_u8; 32 * format.len() + 100], CString::new(format).ok()?);
        // SAFETY: the buffer has that length, and the pattern ends in a NUL.
        let length = unsafe {
            libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), &self.0)
        };
        (length > 0 || format.is_empty()).then(|| String::from_utf8_lossy(&text[..length]).into())
    }

    /// `strptime`: the time, and the rest of the text.
    pub(crate) fn parse<'a>(text: &'a str, format: &str) -> Option<(Self, &'a str)> {
        let (input, pattern, mut time) =
            (CString::new(text).ok()?, CString::new(format).ok()?, Self::zeroed());
        (time.0.tm_wday, time.0.tm_yday) = UNKNOWN_DAYS;
        // SAFETY: both strings end in a NUL, and the time is a live value.
        let end = unsafe { libc::strptime(input.as_ptr(), pattern.as_ptr(), &mut time.0) };
        let rest = text.get(end.addr().checked_sub(input.as_ptr().addr())?..)?;
        Some((time, rest))
    }
}

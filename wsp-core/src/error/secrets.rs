//! Values that must appear in no error, progress or log.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, Weak};

use serde_json::Value;

use super::{Data, Error};
use crate::util::sort::{sort_by, sort_by_key};
use crate::util::sync::lock;

/// What stands where a secret was.
pub const MASK: &str = "***";
/// A shorter secret is hidden only as a whole word, or the gaps in other words would spell it.
const SHORT_BYTES: usize = 4;
/// A line of a secret is hidden by itself from this length on.
const LINE_BYTES: usize = 8;

type Spellings = Arc<[String]>;

/// The secrets of the whole process.
static KEPT: Mutex<Option<Spellings>> = Mutex::new(None);
static HAS_KEPT: AtomicBool = AtomicBool::new(false);
/// Every set of secrets in use, for logs, which belong to no call.
static IN_USE: Mutex<Vec<Weak<[String]>>> = Mutex::new(Vec::new());

/// Hides `value` from every error, all progress and [`redact`] for as long as the process runs.
///
/// A param marked `secret` needs no such call.
pub fn keep_secret(value: &str) {
    let mut kept = lock(&KEPT);
    let earlier = kept.as_deref().unwrap_or_default();
    if !value.trim().is_empty() && !earlier.iter().any(|known| known == value) {
        *kept = Some(in_use(earlier.iter().cloned().chain(spellings(value)).collect()));
        HAS_KEPT.store(true, Ordering::Release);
    }
}

/// `text` with `***` for each secret of a running call, and each given to [`keep_secret`].
///
/// A logger passes its lines through this.
///
/// ```
/// wsp_core::keep_secret("hunter2");
/// assert_eq!(wsp_core::redact("login ada:hunter2"), "login ada:***");
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    let sets = lock(&IN_USE).iter().filter_map(Weak::upgrade).collect();
    Secrets(sets).redact(text)
}

/// The secrets that one call knows of. Another caller's are not among them, so that no caller can
/// test a guess at those, or garble another's errors.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<Spellings>);

impl Secrets {
    pub(crate) fn new(values: &[String]) -> Self {
        let all: Vec<_> = values.iter().flat_map(|value| spellings(value)).collect();
        Self(if all.is_empty() { Vec::new() } else { vec![in_use(all)] })
    }

    /// Those of the whole process.
    #[inline]
    pub(crate) fn kept() -> Self {
        match HAS_KEPT.load(Ordering::Acquire) {
            true => Self(lock(&KEPT).iter().cloned().collect()),
            false => Self::default(),
        }
    }

    #[inline]
    pub(crate) fn and(mut self, others: Option<&Self>) -> Self {
        self.0.extend(others.iter().flat_map(|others| others.0.iter().cloned()));
        self
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn each(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flat_map(|set| set.iter().map(String::as_bytes))
    }

    /// Where the secrets are in `text`, in order, with those that overlap joined.
    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let mut found = Vec::new();
        for secret in self.each() {
            let places = memchr::memmem::find_iter(text, secret).map(|at| at..at + secret.len());
            found.extend(places.filter(|place| {
                secret.len() >= SHORT_BYTES
                    || !(is_word(place.start.wrapping_sub(1)) || is_word(place.end))
            }));
        }
        sort_by_key(&mut found, |place| place.start);
        found.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        found
    }

    pub(crate) fn redact_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut redacted, mut done) = (Vec::new(), 0);
        for place in self.find(text) {
            redacted.extend_from_slice(&text[done..place.start]);
            redacted.extend_from_slice(MASK.as_bytes());
            done = place.end;
        }
        if done == 0 { text.into() } else { [&redacted, &text[done..]].concat().into() }
    }

    pub(crate) fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.redact_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    /// How much of the start of a stream can be redacted without knowing what follows: all but the
    /// end of its last line. That end is held back whether or not it begins a secret, or a caller
    /// who can make a command echo could find one a letter at a time.
    pub(crate) fn settled(&self, text: &[u8]) -> usize {
        let longest = self.each().map(<[u8]>::len).max().unwrap_or(0);
        let last_line = memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1);
        let mut end = last_line.max(text.len().saturating_sub(longest));
        while end > last_line && text.get(end).is_some_and(|byte| byte & 0xC0 == 0x80) {
            end -= 1;
        }
        let split = self.find(text).into_iter().find(|place| place.contains(&end));
        split.map_or(end, |place| place.start)
    }

    #[inline]
    pub(crate) fn redact_error(&self, mut error: Error) -> Error {
        if !self.is_empty() {
            error.0.message = self.redact(&error.0.message).into_owned();
            let mut data = error.take_data();
            data.iter_mut().for_each(|data| self.redact_value(data));
            error.0.data = Data::Value(data);
        }
        error
    }

    pub(crate) fn redact_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text).into_owned(),
            Value::Number(number) => {
                let digits = number.to_string();
                if digits.len() >= SHORT_BYTES && self.redact(&digits) == MASK {
                    *value = MASK.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_value(item)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    self.redact_value(&mut member);
                    members.insert(self.redact(&key).into_owned(), member);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

/// A secret as it is, and as JSON, `Debug`, a shell or a line-by-line log would write it.
fn spellings(value: &str) -> Vec<String> {
    let trimmed = value.trim();
    if trimmed.is_empty() {
        return Vec::new();
    }
    let quoted = [Value::from(trimmed).to_string(), format!("{trimmed:?}")];
    let mut all = vec![value.to_owned(), trimmed.to_owned(), trimmed.replace('\'', r"'\''")];
    all.extend(quoted.iter().map(|quoted| quoted[1..quoted.len() - 1].to_owned()));
    let lines = trimmed.lines().map(str::trim).filter(|line| line.len() >= LINE_BYTES);
    all.extend(lines.map(String::from));
    sort_by(&mut all, Ord::cmp);
    all.dedup();
    all
}

fn in_use(spellings: Vec<String>) -> Spellings {
    redact_panics();
    let (set, mut in_use) = (Spellings::from(spellings), lock(&IN_USE));
    in_use.retain(|set| set.strong_count() > 0);
    in_use.push(Arc::downgrade(&set));
    set
}

/// A panic's message goes to stderr, which is a server's log.
fn redact_panics() {
    static HOOKED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    HOOKED.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match redact(&panic.to_string()) {
            Cow::Owned(message) => drop(writeln!(std::io::stderr(), "{message}")),
            Cow::Borrowed(_) => earlier(panic),
        }));
    });
}

//! `--limit NAME=VALUE`.

use wsp_core::{Limits, Registry};

use crate::failure::{Failure, Result};

type Setter = fn(&mut Limits, usize);

static LIMITS: [(&str, Setter); 15] = [
    ("message-bytes", |limits, value| limits.message_bytes = value),
    ("nesting", |limits, value| limits.nesting = value),
    ("output-bytes", |limits, value| limits.output_bytes = value),
    ("jobs", |limits, value| limits.jobs = Some(value)),
    ("waiting-requests", |limits, value| limits.waiting_requests = value),
    ("waiting-bytes", |limits, value| limits.waiting_bytes = value),
    ("violations", |limits, value| limits.violations = value),
    ("questions", |limits, value| limits.questions = value),
    ("answer-seconds", |limits, value| limits.answer_seconds = value as u64),
    ("tasks", |limits, value| limits.tasks = value),
    ("sessions", |limits, value| limits.sessions = value),
    ("session-seconds", |limits, value| limits.session_seconds = value as u64),
    ("stall-seconds", |limits, value| limits.stall_seconds = value as u64),
    ("connections", |limits, value| limits.connections = value),
    ("calls-per-minute", |limits, value| limits.calls_per_minute = value.try_into().ok()),
];

pub(crate) fn names() -> Vec<&'static str> {
    LIMITS.iter().map(|(name, _)| *name).collect()
}

/// The limits that a command line changes.
#[derive(Clone, Default)]
pub(crate) struct Changes(Vec<(&'static str, Setter, usize)>);

impl Changes {
    pub(crate) fn add(&mut self, name: &str, value: &str) -> Result<()> {
        let Some((name, setter)) = LIMITS.iter().find(|(known, _)| *known == name) else {
            let names = names().join(", ");
            return Err(Failure::usage(format_args!("no limit is called '{name}'; use {names}")));
        };
        let Some(amount) = amount(value) else {
            let units =
                if name.ends_with("bytes") { ", alone or with KiB, MiB or GiB" } else { "" };
            return Err(Failure::usage(format_args!(
                "{name} must be a whole number above 0{units}, not '{value}'"
            )));
        };
        self.0.push((name, *setter, amount));
        Ok(())
    }

    /// The flags that make these changes.
    #[cfg(feature = "install")]
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, _, amount)| format!("--limit={name}={amount}"))
    }

    pub(crate) fn apply(&self, registry: Registry) -> Registry {
        if self.0.is_empty() {
            return registry;
        }
        let limits = self.applied_to(registry.limits().clone());
        registry.with_limits(limits)
    }

    pub(crate) fn applied_to(&self, mut limits: Limits) -> Limits {
        self.0.iter().for_each(|(_, set, amount)| set(&mut limits, *amount));
        limits
    }
}

fn amount(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let unit = text[digits.len()..].trim();
    let power =
        ["", "KiB", "MiB", "GiB"].iter().position(|name| name.eq_ignore_ascii_case(unit))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power)).filter(|&amount| amount > 0)
}

//! What a table is made of: rows of contenders, each row with a target.

use std::time::Duration;

use anyhow::Result;

pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub rows: Vec<Row>,
    /// About how long one sample of one contender lasts.
    pub sample_time: Duration,
    pub by_default: bool,
    /// Whether each contender gets a column, rather than only the one that wsp is judged against.
    pub shows_all: bool,
}

impl Section {
    pub fn new(name: &'static str, title: &'static str, rows: Vec<Row>) -> Self {
        let sample_time = Duration::from_millis(80);
        Self { name, title, rows, sample_time, by_default: true, shows_all: false }
    }
}

pub struct Row {
    pub name: String,
    /// The contenders at the usual size and, in some rows, again at ten times that.
    pub sizes: Vec<Vec<Contender>>,
    pub target: Target,
    pub unit: Unit,
    pub rounds: usize,
}

impl Row {
    pub fn new(name: impl Into<String>, target: Target, contenders: Vec<Contender>) -> Self {
        Self { name: name.into(), sizes: vec![contenders], target, unit: Unit::Seconds, rounds: 9 }
    }

    /// A row at the `usual` size and at ten times that, where wsp must be twice as fast as any peer.
    pub fn scaled(name: String, usual: usize, at: impl Fn(usize) -> Vec<Contender>) -> Self {
        let mut row = Self::new(name, Target::Beats(2.0), at(usual));
        row.sizes.push(at(usual * 10));
        row
    }

    /// Drops the other contenders, and says whether any are left.
    pub fn keep_contenders(&mut self, names: &[String]) -> bool {
        for contenders in &mut self.sizes {
            contenders.retain(|contender| names.iter().any(|name| name == contender.name));
        }
        !self.sizes[0].is_empty()
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The best peer's figure is at least this many times wsp's.
    Beats(f64),
    /// wsp's figure is at most this many times the floor's.
    Within(f64),
    /// wsp's figure is at most this.
    AtMost(f64),
    /// The figures are only shown.
    None,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    /// Seconds for each call, shown as calls per second.
    Rate,
    Bytes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Wsp,
    Peer,
    /// A peer whose library's entry point for bytes is bypassed. Targets count it as a peer.
    DirectPeer,
    /// Does the least that the job allows, such as the bare pipe.
    Floor,
}

/// Does a job about the given number of times, checks the outcomes, and returns the mean cost.
pub type Probe = Box<dyn FnMut(usize) -> Result<f64>>;

pub struct Contender {
    pub name: &'static str,
    pub role: Role,
    /// Builds and starts what is needed. Runs only if the row was chosen.
    pub start: Box<dyn Fn() -> Result<Probe>>,
    /// Whether one run is a whole sample, with no warm-up.
    pub is_single: bool,
}

impl Contender {
    pub fn new<P: FnMut(usize) -> Result<f64> + 'static>(
        name: &'static str,
        role: Role,
        start: impl Fn() -> Result<P> + 'static,
    ) -> Self {
        Self { name, role, start: Box::new(move || Ok(Box::new(start()?))), is_single: false }
    }

    /// A contender whose every sample is one run of `job`.
    pub fn single(
        name: &'static str,
        role: Role,
        job: impl Fn() -> Result<f64> + Copy + 'static,
    ) -> Self {
        Self { is_single: true, ..Self::new(name, role, move || Ok(move |_| job())) }
    }
}

/// The mean of `count` runs of a job that times itself, in seconds.
pub fn mean(count: usize, mut job: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let total: Duration = (0..count).map(|_| job()).sum::<Result<_>>()?;
    Ok(total.as_secs_f64() / count as f64)
}

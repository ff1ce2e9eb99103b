//! Samples a row's contenders in interleaved rounds.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::row::{Probe, Role, Row};

/// One contender's samples at one size.
pub struct Figure {
    pub name: &'static str,
    pub role: Role,
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

/// A row's figures, laid out as [`Row::sizes`].
pub type Figures = Vec<Vec<Figure>>;

pub fn row(row: &Row, rounds: usize, sample_time: Duration) -> Result<Figures> {
    let mut running = Vec::new();
    for contender in row.sizes.iter().flatten() {
        let mut probe = (contender.start)().context(contender.name)?;
        let count = match contender.is_single {
            true => 1,
            false => warm_up(&mut probe, sample_time).context(contender.name)?,
        };
        running.push((contender.name, probe, count, Vec::new()));
    }
    let contenders = running.len();
    for round in 0..rounds {
        // A different contender goes first each time, so that drift falls on all alike.
        for turn in 0..contenders {
            let (name, probe, count, samples) = &mut running[(round + turn) % contenders];
            samples.push(probe(*count).context(*name)?);
        }
    }
    let mut figures =
        row.sizes.iter().flatten().zip(running).map(|(contender, (name, _, _, mut samples))| {
            samples.sort_by(f64::total_cmp);
            let median = (samples[(rounds - 1) / 2] + samples[rounds / 2]) / 2.0;
            let (least, most) = (samples[0], samples[rounds - 1]);
            Figure { name, role: contender.role, median, least, most }
        });
    Ok(row.sizes.iter().map(|size| figures.by_ref().take(size.len()).collect()).collect())
}

/// Runs a probe until its buffers have grown, and returns the count that fills a sample.
fn warm_up(probe: &mut Probe, sample_time: Duration) -> Result<usize> {
    // One long run may be a cold cache or a stall, so it takes two in a row.
    let (mut count, mut long_runs) = (1, 0);
    while long_runs < 2 {
        let start = Instant::now();
        probe(count)?;
        let factor = sample_time.div_duration_f64(start.elapsed());
        if factor < 1.5 {
            long_runs += 1;
        } else {
            (count, long_runs) = ((count as f64 * factor.min(20.0)).ceil() as usize, 0);
        }
    }
    Ok(count)
}

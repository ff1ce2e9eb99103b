//! Compares wsp with its peers in one run. See `docs/performance.md`.

mod call;
mod check;
mod measure;
mod programs;
mod publish;
mod report;
mod routes;
mod row;
mod samples;
mod sections;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::row::{Row, Section};

/// Compares wsp with its peers, and prints Markdown tables.
#[derive(Parser)]
#[command(name = "cargo compare", bin_name = "cargo compare")]
struct Options {
    /// Rows to run, by any parts of their names: `core`, `pipelined/large`, `wide/enums`.
    /// The default is every section but `build`.
    rows: Vec<String>,
    /// Samples of each contender [default: 9, or fewer for the slowest rows].
    #[arg(long, short)]
    rounds: Option<NonZeroUsize>,
    /// Runs only this contender, as for a profile. May be repeated.
    #[arg(long, value_name = "CONTENDER")]
    only: Vec<String>,
    /// Lists the rows and their contenders instead of running them.
    #[arg(long)]
    list: bool,
    /// Also writes the figures into the README and `docs/performance.md`, and redraws the chart.
    /// Rows that are not run keep their figures.
    #[arg(long, conflicts_with = "only")]
    publish: bool,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn select(&self, mut sections: Vec<Section>) -> Result<Vec<Section>> {
        for filter in &self.rows {
            let known = sections.iter().any(|s| s.rows.iter().any(|row| matches(filter, s, row)));
            ensure!(known, "no row matches `{filter}`; `cargo compare --list` shows them all");
        }
        for section in &mut sections {
            let mut rows = std::mem::take(&mut section.rows);
            rows.retain(|row| match self.rows.as_slice() {
                [] => section.by_default || self.list,
                filters => filters.iter().any(|filter| matches(filter, section, row)),
            });
            if !self.only.is_empty() {
                rows.retain_mut(|row| row.keep_contenders(&self.only));
            }
            section.rows = rows;
        }
        sections.retain(|section| !section.rows.is_empty());
        ensure!(!sections.is_empty(), "those rows have no contender among {:?}", self.only);
        Ok(sections)
    }
}

fn matches(filter: &str, section: &Section, row: &Row) -> bool {
    filter.split('/').all(|part| part == section.name || row.name.split('/').any(|own| own == part))
}

fn main() -> Result<()> {
    // Cargo's library folders would slow the start of every program, and so flatter the ratios.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::remove_var("LD_LIBRARY_PATH") };

    let options = Options::parse();
    let mut failures = Vec::new();
    let mut results = publish::Results::load()?;
    for section in options.select(sections::all())? {
        if options.list {
            print!("{}", report::listing(&section));
            continue;
        }
        let mut outcomes = Vec::new();
        for row in &section.rows {
            let name = format!("{}/{}", section.name, row.name);
            let rounds = options.rounds.map_or(row.rounds, NonZeroUsize::get);
            let outcome = measure::row(row, rounds, section.sample_time);
            results.record(&name, outcome.as_ref().ok());
            match &outcome {
                Ok(figures) => eprintln!("{name}: {}", report::spreads(row, figures)),
                Err(error) => {
                    eprintln!("{name} FAILED: {error:#}");
                    failures.push(name);
                }
            }
            outcomes.push(outcome.ok());
        }
        println!("{}", report::table(&section, &outcomes));
    }
    if options.publish {
        results.save(&sections::all())?;
        publish::write(&results, &sections::all())?;
    }
    ensure!(failures.is_empty(), "these rows failed: {}", failures.join(" "));
    Ok(())
}

//! A tool that counts words, with a command, a composite, progress and cancellation.
//!
//! ```text
//! cargo run --example words -- help
//! cargo run --example words -- words top README.md CHANGELOG.md -n 3
//! cargo run --example words -- serve --mcp
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context as _;
use wsp_core::{Context, Progress, output, params, register};

#[params]
#[output]
struct Count {
    /// A text file.
    #[param(positional)]
    path: PathBuf,
    /// Leave out words with fewer letters.
    #[param(default = 1, min = 1)]
    shortest: usize,
}

/// Count each word of a file.
#[register(name = "words/count", read_only)]
fn count(Count { path, shortest }: Count) -> anyhow::Result<BTreeMap<String, u64>> {
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let mut counts = BTreeMap::new();
    for word in text.split(|letter: char| !letter.is_alphabetic()) {
        if word.chars().count() >= shortest {
            *counts.entry(word.to_lowercase()).or_default() += 1;
        }
    }
    Ok(counts)
}

#[params]
struct Top {
    /// Text files.
    #[param(positional, min = 1)]
    paths: Vec<PathBuf>,
    /// How many words to give.
    #[param(short = 'n', default = 10, min = 1, max = 1000)]
    limit: usize,
}

#[output]
struct Ranked {
    word: String,
    count: u64,
}

/// Find the commonest words, of four letters or more, in several files.
#[register(name = "words/top", kind = "composite", steps = ["words/count"], read_only)]
fn top(Top { paths, limit }: Top, context: &Context) -> anyhow::Result<Vec<Ranked>> {
    let (mut totals, files) = (BTreeMap::<String, u64>::new(), paths.len());
    for (done, path) in paths.into_iter().enumerate() {
        context.progress(Progress::step(path.display().to_string(), done, files));
        // After a cancel this call fails, which ends the loop.
        let counts: BTreeMap<String, u64> =
            context.call("words/count", Count { path, shortest: 4 })?;
        for (word, count) in counts {
            *totals.entry(word).or_default() += count;
        }
    }
    let mut ranked: Vec<_> =
        totals.into_iter().map(|(word, count)| Ranked { word, count }).collect();
    ranked.sort_by_key(|entry| Reverse(entry.count));
    ranked.truncate(limit);
    Ok(ranked)
}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}

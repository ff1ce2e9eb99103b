//! `--publish`: rewrites the figures in the README and in `docs/performance.md`, and the chart.

mod chart;
mod results;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub use self::results::Results;
use crate::report::{amount, cells};
use crate::row::{Role, Section};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The sizes of a call: how a row's name ends, and its label.
const SIZES: [(&str, &str); 3] = [("small", "Two integers"), ("medium", "1 KB"), ("large", "1 MB")];

/// The rows that come in those sizes: how their names begin, and their label.
const ROUTES: [(&str, &str); 5] = [
    ("core/in-process", "In-process"),
    ("core/pipelined", "WSP, pipelined"),
    ("core/mcp-pipelined", "MCP, pipelined"),
    ("core/mcp-round-trip", "MCP, round trip"),
    ("http/mcp", "MCP over HTTP, one core"),
];

/// The other headline rows.
const JOBS: [(&str, &str); 6] = [
    ("cli/one-shot/1-method", "Run a tool that has one command"),
    ("cli/one-shot/1000-methods", "Run a tool that has 1,000 commands"),
    ("environments/execute", "Run a command in a Python environment"),
    ("environments/create/uv-offline", "Create a Python environment with pip"),
    ("build/lean/time", "Build the smallest tool, without default features"),
    ("build/lean/size", "The size of that tool"),
];

/// wsp beside the best peer in one row.
struct Comparison {
    wsp: String,
    peer: String,
    ratio: f64,
}

pub fn write(results: &Results, sections: &[Section]) -> Result<()> {
    let compare = |name: &str| {
        comparison(results, sections, name).with_context(|| {
            format!("`{name}` has no figures: publish a run of it, or rename it in {}", file!())
        })
    };
    let labels = SIZES.map(|(_, label)| label);
    let (mut headline, mut groups) = (heading(["One call"].into_iter().chain(labels)), Vec::new());
    for (route, label) in ROUTES {
        let sizes = SIZES.iter().map(|(size, _)| compare(&format!("{route}/{size}")));
        let sizes: Vec<_> = sizes.collect::<Result<_>>()?;
        let cells = sizes.iter().map(|size| format!("{}, **{}**", size.wsp, times(size.ratio)));
        headline += &line([label.to_owned()].into_iter().chain(cells));
        groups.push((label, sizes.iter().map(|size| size.ratio).collect()));
    }
    headline += &format!("\n{}", heading(["Job", "wsp", "Peer"]));
    for (name, label) in JOBS {
        let Comparison { wsp, peer, ratio } = compare(name)?;
        headline += &line([label.into(), format!("{wsp}, **{}**", times(ratio)), peer]);
    }
    replace("README.md", "headline", &headline)?;
    replace("docs/performance.md", "headline", &headline)?;
    replace("docs/performance.md", "misses", &misses(results, sections))?;
    Ok(fs::write(Path::new(ROOT).join("docs/performance.svg"), chart::svg(&labels, &groups))?)
}

fn comparison(results: &Results, sections: &[Section], name: &str) -> Option<Comparison> {
    let (_, row, figures) = results.rows(sections).find(|(own, ..)| own == name)?;
    let best = |roles: &[Role]| {
        let candidates = figures[0].iter().filter(|figure| roles.contains(&figure.role));
        candidates.min_by(|a, b| a.median.total_cmp(&b.median))
    };
    let (wsp, peer) = (best(&[Role::Wsp])?, best(&[Role::Peer, Role::DirectPeer])?);
    Some(Comparison {
        wsp: amount(wsp.median, row.unit),
        peer: format!("{}, {}", peer.name, amount(peer.median, row.unit)),
        ratio: peer.median / wsp.median,
    })
}

/// A table of the rows that missed their targets, and a count of those that were not run.
fn misses(results: &Results, sections: &[Section]) -> String {
    let mut text = heading(["Row", "wsp", "Against", "Ratio", "Target"]);
    for (name, row, figures) in results.rows(sections) {
        let cells = cells(row, &figures, &[]);
        // A row that runs at two sizes has two cells under some headings.
        let under = |heading: &str| {
            let cells =
                cells.iter().filter(|(own, cell)| own.starts_with(heading) && !cell.is_empty());
            cells.map(|(_, cell)| cell.as_str()).collect::<Vec<_>>().join(", ")
        };
        if under("Result").contains("missed") {
            let target = match under("Growth").as_str() {
                "" => under("Target"),
                growth => format!("see `wide` below; it grows {growth}"),
            };
            let name = format!("`{name}`");
            text += &line([name, under("wsp"), under("Against"), under("Ratio"), target]);
        }
    }
    for section in sections {
        let lacking = section.rows.len() - results.rows(std::slice::from_ref(section)).count();
        if lacking > 0 {
            let (name, all) = (section.name, section.rows.len());
            text +=
                &format!("\n`{name}` has no published figures for {lacking} of its {all} rows.\n");
        }
    }
    text
}

/// A ratio, never rounded up, so that a near miss does not look like the target.
fn times(ratio: f64) -> String {
    let decimals = if ratio < 1.0 { 2 } else { 1 };
    let scale = 10_f64.powi(decimals);
    format!("{:.*}×", decimals as usize, (ratio * scale + 1e-9).floor() / scale)
}

fn line(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}

fn heading<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().map(String::from).collect();
    line(names.clone()) + &line(vec!["---".into(); names.len()])
}

/// Replaces what stands between a page's two comments for `part`.
fn replace(page: &str, part: &str, content: &str) -> Result<()> {
    let path = Path::new(ROOT).join(page);
    let text = fs::read_to_string(&path)?;
    let (begin, end) = (format!("<!-- begin {part} -->"), format!("<!-- end {part} -->"));
    let (before, rest) =
        text.split_once(&begin).with_context(|| format!("{page} lacks {begin}"))?;
    let (_, after) = rest.split_once(&end).with_context(|| format!("{page} lacks {end}"))?;
    Ok(fs::write(path, format!("{before}{begin}\n\n{content}\n{end}{after}"))?)
}

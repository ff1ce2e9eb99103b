//! Judges figures against their targets, and lays them out as Markdown.

use crate::measure::{Figure, Figures};
use crate::row::{Role, Row, Section, Target, Unit};

/// The most that ten times the input may cost. The margin is for the CPU's caches and branch
/// predictor, which favour the smaller input.
const MOST_GROWTH: f64 = 15.0;

/// How wsp did at one size. Parts are absent where the contenders that they need did not run.
struct Judgement<'a> {
    wsp: Option<&'a Figure>,
    rival: Option<&'a Figure>,
    ratio: Option<f64>,
    met: Option<bool>,
}

fn judge<'a>(target: Target, figures: &'a [Figure], peers: &[Role]) -> Judgement<'a> {
    let best = |roles: &[Role]| {
        let candidates = figures.iter().filter(|figure| roles.contains(&figure.role));
        candidates.min_by(|a, b| a.median.total_cmp(&b.median))
    };
    let wsp = best(&[Role::Wsp]);
    let rival = best(if matches!(target, Target::Within(_)) { &[Role::Floor] } else { peers });
    let ratio = wsp.zip(rival).map(|(wsp, rival)| match target {
        Target::Within(_) => wsp.median / rival.median,
        _ => rival.median / wsp.median,
    });
    let met = match target {
        Target::Beats(least) => ratio.map(|ratio| ratio >= least),
        Target::Within(most) => ratio.map(|ratio| ratio <= most),
        Target::AtMost(most) => wsp.map(|wsp| wsp.median <= most),
        Target::None => None,
    };
    Judgement { wsp, rival, ratio, met }
}

/// A row's cells, each with its column's heading.
pub fn cells(row: &Row, figures: &Figures, shown: &[&str]) -> Vec<(String, String)> {
    let median = |figure: Option<&Figure>| figure.map(|f| amount(f.median, row.unit));
    let ratio = |judgement: &Judgement| judgement.ratio.map(|ratio| format!("{ratio:.2}×"));
    let peers = [Role::Peer, Role::DirectPeer];
    let judgements: Vec<_> = figures.iter().map(|size| judge(row.target, size, &peers)).collect();
    let mut verdicts: Vec<_> = judgements.iter().filter_map(|judgement| judgement.met).collect();
    let mut cells = Vec::new();
    let mut add = |heading: &str, cell: Option<String>| {
        cells.push((heading.to_owned(), cell.unwrap_or_default()));
    };
    for (judgement, heading) in judgements.iter().zip(["wsp", "wsp, 10× input"]) {
        add(heading, median(judgement.wsp));
        for name in shown {
            add(name, median(figures[0].iter().find(|figure| figure.name == *name)));
        }
        if shown.is_empty() {
            let rival = judgement.rival.zip(median(judgement.rival));
            add("Against", rival.map(|(rival, median)| format!("{} {median}", rival.name)));
        } else if shown.iter().any(|name| name.ends_with("-direct")) {
            add("Ratio, without direct", ratio(&judge(row.target, &figures[0], &[Role::Peer])));
        }
        add("Ratio", ratio(judgement));
    }
    if let [usual, tenfold] = judgements.as_slice() {
        let growth = usual.wsp.zip(tenfold.wsp).map(|(usual, more)| more.median / usual.median);
        add("Growth", growth.map(|growth| format!("{growth:.1}×")));
        verdicts.extend(growth.map(|growth| growth <= MOST_GROWTH));
    } else {
        add("Target", Some(goal(row)));
    }
    let verdict = if verdicts.contains(&false) { "**missed**" } else { "met" };
    add("Result", (!verdicts.is_empty()).then(|| verdict.into()));
    cells
}

fn goal(row: &Row) -> String {
    match row.target {
        Target::Beats(least) => format!("{least}× the best peer"),
        Target::Within(most) => {
            let floor = row.sizes[0].iter().find(|contender| contender.role == Role::Floor);
            format!("within {most}× of {}", floor.map_or("the floor", |floor| floor.name))
        }
        Target::AtMost(most) => format!("at most {}", amount(most, row.unit)),
        Target::None => String::new(),
    }
}

/// The section's table. A row that failed has no figures.
pub fn table(section: &Section, outcomes: &[Option<Figures>]) -> String {
    let mut shown = Vec::new();
    for contender in section.rows.iter().flat_map(|row| &row.sizes[0]) {
        if section.shows_all && contender.role != Role::Wsp && !shown.contains(&contender.name) {
            shown.push(contender.name);
        }
    }
    let line = |first: &str, rest: Vec<String>| format!("| {first} | {} |\n", rest.join(" | "));
    let mut text = format!("### {} (`{}`)\n\n", section.title, section.name);
    for (index, (row, outcome)) in section.rows.iter().zip(outcomes).enumerate() {
        let none = row.sizes.iter().map(|_| Vec::new()).collect();
        let (headings, mut cells): (Vec<_>, Vec<_>) =
            cells(row, outcome.as_ref().unwrap_or(&none), &shown).into_iter().unzip();
        if index == 0 {
            text += &line("Row", headings);
            text += &line("---", vec!["---".into(); cells.len()]);
        }
        if let (None, Some(result)) = (outcome, cells.last_mut()) {
            *result = "**failed**".into();
        }
        text += &line(&row.name, cells);
    }
    text
}

/// Every contender's median and range, which show how noisy the run is.
pub fn spreads(row: &Row, figures: &Figures) -> String {
    let spread = |figure: &Figure| {
        let [median, least, most] =
            [figure.median, figure.least, figure.most].map(|value| amount(value, row.unit));
        format!("{} {median} ({least} to {most})", figure.name)
    };
    let sizes = figures.iter().map(|size| size.iter().map(spread).collect::<Vec<_>>().join(", "));
    sizes.collect::<Vec<_>>().join("; 10× input: ")
}

pub fn listing(section: &Section) -> String {
    let line = |row: &Row| {
        let names: Vec<_> = row.sizes[0].iter().map(|contender| contender.name).collect();
        format!("{}/{}: {}\n", section.name, row.name, names.join(", "))
    };
    section.rows.iter().map(line).collect()
}

/// A figure to three significant digits.
pub fn amount(value: f64, unit: Unit) -> String {
    let (scale, suffix) = match unit {
        Unit::Rate if value < 1e-3 => return format!("{:.1}k/s", 1e-3 / value),
        Unit::Rate => return format!("{:.0}/s", 1.0 / value),
        Unit::Bytes if value < 1e5 => (1e3, "KB"),
        Unit::Bytes => (1e6, "MB"),
        Unit::Seconds if value >= 1.0 => (1.0, "s"),
        Unit::Seconds if value >= 1e-3 => (1e-3, "ms"),
        Unit::Seconds if value >= 1e-6 => (1e-6, "µs"),
        Unit::Seconds => (1e-9, "ns"),
    };
    let value = value / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {suffix}")
}

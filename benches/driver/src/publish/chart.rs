//! A bar chart of ratios, as SVG.

use super::times;

// Mid tones on no background can be read on both a light page and a dark one.
const INK: &str = "#757e89";
const COLOURS: [&str; 3] = ["#3d8fdd", "#d9822b", "#2fa37c"];

// In pixels.
const WIDTH: usize = 760;
const LEFT: usize = 200;
const TOP: usize = 68;
const LONGEST_BAR: f64 = 500.0;
const BAR_PITCH: usize = 18;
const GROUP_GAP: usize = 16;

/// Draws each group as a label and a bar for each of the `series`.
pub fn svg(series: &[&str], groups: &[(&str, Vec<f64>)]) -> String {
    let most = groups.iter().flat_map(|(_, ratios)| ratios).copied().fold(1.0, f64::max);
    let length = |ratio: f64| (ratio / most * LONGEST_BAR).round() as usize;
    let group_pitch = series.len() * BAR_PITCH + GROUP_GAP;
    let bottom = TOP + groups.len() * group_pitch - GROUP_GAP / 2;

    let title = "How many times as fast wsp is as the fastest peer";
    let mut shapes = vec![format!("<title>{title}</title>")];
    shapes.push(text(LEFT, 20, r#" font-size="16" font-weight="bold""#, title));
    for (index, (name, colour)) in series.iter().zip(COLOURS).enumerate() {
        let x = LEFT + index * 130;
        shapes.extend([bar(x, 34, 14, colour), text(x + 20, 46, "", name)]);
    }
    for (index, (label, ratios)) in groups.iter().enumerate() {
        let top = TOP + index * group_pitch;
        let middle = top + series.len() * BAR_PITCH / 2 + 3;
        shapes.push(text(LEFT - 12, middle, r#" text-anchor="end""#, label));
        for (index, (&ratio, colour)) in ratios.iter().zip(COLOURS).enumerate() {
            let y = top + index * BAR_PITCH;
            shapes.push(bar(LEFT, y, length(ratio), colour));
            shapes.push(text(LEFT + length(ratio.max(1.0)) + 6, y + 12, "", &times(ratio)));
        }
    }
    let (x, y) = (LEFT + length(1.0), TOP - GROUP_GAP / 2);
    shapes.push(format!(r#"<path d="M{x} {y}V{bottom}" stroke="{INK}" stroke-width="1.5"/>"#));
    shapes.push(text(x - 8, bottom + 16, "", "1× is the peer's speed"));

    let height = bottom + 26;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         height=\"{height}\" font-family=\"sans-serif\" font-size=\"14\" fill=\"{INK}\">\n{}\n</svg>\n",
        shapes.join("\n")
    )
}

fn bar(x: usize, y: usize, width: usize, colour: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="14" rx="2" fill="{colour}"/>"#)
}

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x}" y="{y}"{attributes}>{content}</text>"#)
}

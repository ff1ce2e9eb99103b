//! The published medians. They are kept, so that a run of some rows leaves the others' figures.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use crate::measure::{Figure, Figures};
use crate::row::{Contender, Row, Section};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../results.json");

/// Each contender's median at one size, in seconds or bytes.
type Medians = BTreeMap<String, f64>;

/// The medians at each size, by the row's full name.
pub struct Results(BTreeMap<String, Vec<Medians>>);

impl Results {
    pub fn load() -> Result<Self> {
        Ok(Self(serde_json::from_str(&fs::read_to_string(FILE).context(FILE)?).context(FILE)?))
    }

    /// Replaces a row's figures. A row that failed has none.
    pub fn record(&mut self, name: &str, figures: Option<&Figures>) {
        let medians = |size: &Vec<Figure>| size.iter().map(|f| (f.name.into(), f.median)).collect();
        match figures {
            Some(figures) => self.0.insert(name.into(), figures.iter().map(medians).collect()),
            None => self.0.remove(name),
        };
    }

    /// Writes a line for each row that the benchmark still has.
    pub fn save(&self, sections: &[Section]) -> Result<()> {
        let size = |figures: &Vec<Figure>| {
            let medians = figures.iter().map(|f| format!("{:?}: {:.4e}", f.name, f.median));
            format!("{{{}}}", Vec::from_iter(medians).join(", "))
        };
        let lines = self.rows(sections).map(|(name, _, figures)| {
            format!("  {name:?}: [{}]", Vec::from_iter(figures.iter().map(size)).join(", "))
        });
        Ok(fs::write(FILE, format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n")))?)
    }

    /// The rows that have figures, with their full names.
    pub fn rows<'a>(
        &'a self,
        sections: &'a [Section],
    ) -> impl Iterator<Item = (String, &'a Row, Figures)> {
        let rows = sections.iter().flat_map(|s| s.rows.iter().map(move |row| (s.name, row)));
        rows.filter_map(|(section, row)| {
            let name = format!("{section}/{}", row.name);
            let figures = row.sizes.iter().zip(self.0.get(&name)?).map(|(contenders, medians)| {
                contenders.iter().filter_map(|contender| figure(contender, medians)).collect()
            });
            Some((name, row, figures.collect()))
        })
    }
}

fn figure(&Contender { name, role, .. }: &Contender, medians: &Medians) -> Option<Figure> {
    medians.get(name).map(|&median| Figure { name, role, median, least: median, most: median })
}

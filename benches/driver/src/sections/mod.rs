//! The tables, one to a module.

mod adapters;
mod build;
mod cli;
mod config;
mod discovery;
mod environments;
mod features;
mod headline;
mod http;
mod memory;
mod start;
mod wide;

use crate::row::Section;

pub fn all() -> Vec<Section> {
    vec![
        headline::section(),
        http::section(),
        start::section(),
        cli::section(),
        memory::section(),
        config::section(),
        environments::section(),
        adapters::section(),
        discovery::section(),
        features::section(),
        wide::section(),
        build::section(),
    ]
}

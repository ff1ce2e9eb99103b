//! A tool with one command, written with clap's derive.

#[derive(clap::Parser)]
#[command(version = "1")]
enum Tool {
    /// Adds two numbers.
    Add(bench_clap::Add),
}

fn main() {
    let Tool::Add(terms) = bench_clap::parse();
    terms.print_sum();
}

//! A wsp tool with only the headline methods.

mod headline;

fn main() -> anyhow::Result<std::process::ExitCode> {
    bench_wsp::run(&[])
}

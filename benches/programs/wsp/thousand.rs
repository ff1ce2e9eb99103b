//! A wsp tool with 1,000 methods.

bench_wsp::register_adds!(1000);

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}

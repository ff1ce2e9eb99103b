//! A wsp tool with 100 methods.

bench_wsp::register_adds!(100);

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}

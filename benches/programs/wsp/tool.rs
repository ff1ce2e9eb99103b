//! A wsp tool with the headline methods, and one that keeps a core busy.

mod headline;

#[wsp_core::params]
struct Primes {
    below: u32,
}

/// Adds up the primes below a number.
#[wsp_core::register]
fn primes(params: Primes) -> common::model::Sum {
    let is_prime = |n: &u32| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    common::model::Sum { sum: (2..params.below).filter(is_prime).map(i64::from).sum() }
}

fn main() -> anyhow::Result<std::process::ExitCode> {
    bench_wsp::run(&[])
}

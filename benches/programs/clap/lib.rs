//! What the tools written with clap's derive share.

#[derive(clap::Args)]
pub struct Add {
    /// The first term.
    #[arg(long, value_parser = clap::value_parser!(i64).range(-1_000_000..=1_000_000))]
    a: i64,
    /// The second term.
    #[arg(long, value_parser = clap::value_parser!(i64).range(-1_000_000..=1_000_000))]
    b: i64,
}

impl Add {
    pub fn print_sum(&self) {
        println!("{}", serde_json::json!({ "sum": self.a + self.b }));
    }
}

/// Answers a Tab and exits, or else parses the command line.
pub fn parse<T: clap::Parser>() -> T {
    clap_complete::CompleteEnv::with_factory(T::command).complete();
    T::parse()
}

//! A tool with 1,000 commands, written with clap's derive.

seq_macro::seq!(N in 000..1000 {
    #[derive(clap::Parser)]
    #[command(version = "1")]
    enum Tool {#(
        /// Adds two numbers.
        Add~N(bench_clap::Add),
    )*}

    fn main() {
        match bench_clap::parse() {
            #(Tool::Add~N(terms) => terms.print_sum(),)*
        }
    }
});

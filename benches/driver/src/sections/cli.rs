//! The command line, against the same programs written with clap's derive.

use crate::programs::Program;
use crate::routes::process;
use crate::row::{Contender, Role, Row, Section, Target};

pub fn section() -> Section {
    let mut rows = Vec::new();
    let one = ("1-method", Program::One, Program::Clap, "add");
    let thousand = ("1000-methods", Program::Thousand, Program::ClapThousand, "add500");
    for ((size, wsp, clap, method), target) in
        [(one, Target::Beats(1.0 / 1.25)), (thousand, Target::Beats(2.0))]
    {
        let same = |line: String| (line.clone(), line);
        let tab = (format!("completions fish -- {method} =--b"), format!("-- tool {method} --b"));
        for (job, (wsp_line, clap_line), printed) in [
            ("one-shot", same(format!("{method} --a 2 --b 3")), r#"{"sum":5}"#),
            ("help", same("help".into()), "Adds two numbers"),
            ("method-help", same(format!("help {method}")), "The second term"),
            ("tab", tab, "--b\tThe second term"),
        ] {
            let is_right = move |text: &str| text.contains(printed);
            let contenders = vec![
                contender("wsp", Role::Wsp, wsp, wsp_line, is_right),
                contender("clap", Role::Peer, clap, clap_line, is_right),
            ];
            rows.push(Row::new(format!("{job}/{size}"), target, contenders));
        }
    }
    let table = |name, role, count: usize| {
        let line = format!("rows --count {count} --text");
        contender(name, role, Program::Table, line, move |text| text.lines().count() == count + 1)
    };
    let sizes = vec![table("wsp", Role::Wsp, 100_000), table("a tenth", Role::Floor, 10_000)];
    rows.push(Row::new("table/100000-rows", Target::Within(12.0), sizes));
    Section::new("cli", "The command line", rows)
}

fn contender(
    name: &'static str,
    role: Role,
    program: Program,
    line: String,
    is_right: impl Fn(&str) -> bool + Copy + 'static,
) -> Contender {
    Contender::new(name, role, move || {
        let mut command = program.command()?;
        if line.starts_with("-- ") {
            // This is how clap_complete's scripts pass on a Tab.
            command.env("COMPLETE", "fish");
        }
        command.args(line.split(' '));
        Ok(process::probe(command, (), is_right))
    })
}

//! `completions SHELL`: what to offer where, whichever the shell.

mod scripts;

use std::io;

use wsp_core::MethodInfo;

use self::scripts::{Offer, Rule};
use crate::failure::Result;
use crate::flags::{self, Form};
use crate::grammar::{BuiltinCommand, COMMANDS, Program, SHELLS};
use crate::target::Target;
use crate::{limits, output};

pub(crate) fn run(program: &Program, target: &dyn Target, shell: &str) -> Result<()> {
    let methods = target.list(None);
    let mut names: Vec<_> = methods.iter().map(|m| Offer::new(&m.name, &m.description)).collect();
    names.extend(COMMANDS.iter().map(|command| Offer::new(command.name, command.about)));

    let mut rules = builtin_rules(program, None, names.clone());
    for command in &COMMANDS {
        let operands = match command.name {
            "help" => names.clone(),
            "completions" => bare(SHELLS),
            _ => Vec::new(),
        };
        rules.extend(builtin_rules(program, Some(command), operands));
    }
    rules.extend(methods.iter().flat_map(method_rules));

    let valued = program.global_flags().filter(|flag| !flag.value.is_empty());
    let valued: Vec<_> = valued.map(|flag| format!("--{}", flag.name)).collect();
    output::print(io::stdout(), &scripts::write(shell, &program.name, &valued, rules))
}

fn builtin_rules(
    program: &Program,
    command: Option<&BuiltinCommand>,
    mut offers: Vec<Offer>,
) -> Vec<Rule> {
    let name = command.map_or("", |command| command.name);
    let mut rules = Vec::new();
    for flag in program.flags(command) {
        let spelled = format!("--{}", flag.name);
        offers.push(Offer::new(&spelled, flag.about));
        if !flag.value.is_empty() {
            let values = match flag.name {
                "limit" => bare(limits::names().iter().map(|name| format!("{name}="))),
                other => bare(program.choices(other)),
            };
            rules.push(Rule { command: name.into(), after: Some(spelled), offers: values });
        }
    }
    rules.push(Rule { command: name.into(), after: None, offers });
    rules
}

fn method_rules(method: &MethodInfo) -> Vec<Rule> {
    let rule = |after, offers| Rule { command: method.name.clone(), after, offers };
    let mut rules = vec![rule(Some("--params-json".into()), Vec::new())];
    let mut offers = bare(["--help", "--params-json"]);
    for flag in flags::of(&method.input_schema) {
        let (spelled, about) = (format!("--{}", flag.name), flag.param.schema.description());
        offers.push(Offer::new(&spelled, about));
        match flag.form {
            Form::Switch => offers.push(Offer::new(&format!("--no-{}", flag.name), about)),
            Form::Map(_) => rules.push(rule(Some(spelled), Vec::new())),
            _ => {
                let choices =
                    flag.word_schema().choices().into_iter().filter_map(|c| c.value.as_str());
                rules.push(rule(Some(spelled), bare(choices)));
            }
        }
    }
    rules.push(rule(None, offers));
    rules
}

fn bare(words: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Offer> {
    words.into_iter().map(|word| Offer::new(word.as_ref(), "")).collect()
}

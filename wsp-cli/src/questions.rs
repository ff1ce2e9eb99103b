//! A handler's questions, asked on the terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use serde_json::Value;
use wsp_core::{Answer, Error, JsonType, Method, Question, Registry, Subject};

use crate::flags::{self, Flag, Form};
use crate::{help, params, progress, sys, text, value};

pub(crate) struct Answerer {
    /// `--yes`.
    confirms: bool,
    stdin: File,
    has_params_on_stdin: bool,
}

impl Answerer {
    pub(crate) fn new(confirms: bool, stdin: File, has_params_on_stdin: bool) -> Self {
        Self { confirms, stdin, has_params_on_stdin }
    }

    pub(crate) fn answer(&self, question: &Question) -> Result<Answer, Error> {
        if question.is_confirmation && self.confirms {
            return Ok(Answer::confirm(true));
        }
        let Some(keyboard) = self.keyboard() else {
            let advice = if question.is_confirmation { "; give --yes to confirm" } else { "" };
            let message = format!("no terminal to ask on: \"{}\"{advice}", question.message);
            return Err(Error::failed("cannot-ask", message));
        };
        let mut prompt = Prompt { keyboard: BufReader::new(keyboard), screen: progress::suspend() };
        let message = text::lines(question.message.trim_end());
        if !question.is_confirmation {
            writeln!(prompt.screen, "{message}")?;
            return prompt.form(&question.schema);
        }
        loop {
            let Some(typed) = prompt.line(&format!("{message} [y/N] "))? else {
                return Ok(Answer::Cancel);
            };
            match yes_or_no(&typed) {
                Some(true) => return Ok(Answer::confirm(true)),
                None if !typed.is_empty() => writeln!(prompt.screen, "Answer y or n.")?,
                _ => return Ok(Answer::confirm(false)),
            }
        }
    }

    /// Where a person who sees the question can type. A redirected stdin means that a script is
    /// running us, unless it has brought the params.
    fn keyboard(&self) -> Option<File> {
        match (io::stderr().is_terminal(), self.stdin.is_terminal()) {
            (true, true) => self.stdin.try_clone().ok(),
            (true, false) if self.has_params_on_stdin => File::open(sys::KEYBOARD).ok(),
            _ => None,
        }
    }
}

struct Prompt {
    keyboard: BufReader<File>,
    /// While this is held, neither progress nor another question is shown.
    screen: io::StderrLock<'static>,
}

impl Prompt {
    /// `None` at the end of input.
    fn line(&mut self, prompt: &str) -> io::Result<Option<String>> {
        self.screen.write_all(prompt.as_bytes())?;
        let mut typed = String::new();
        sys::in_utf8(|| self.keyboard.read_line(&mut typed))?;
        if !typed.ends_with('\n') {
            return writeln!(self.screen).map(|()| None);
        }
        Ok(Some(typed.trim_end_matches(['\r', '\n']).into()))
    }

    /// Asks for each field, until its answer passes the check.
    fn form(&mut self, schema: &Value) -> Result<Answer, Error> {
        let own = schema.clone();
        let form = Method::new("form", |_, _| Ok(())).with_input_schema(move || own.clone());
        let checker = Registry::new().with_methods([form])?.context();
        let mut answers = Vec::new();
        let json = |answers: &[(String, String)]| {
            params::object(&mut answers.iter().map(|(name, json)| (name, &**json)))
        };
        for flag in flags::of(schema) {
            let (name, prompt) = (flag.param.name, help::prompt(&flag));
            loop {
                let Some(typed) = self.line(&prompt)? else { return Ok(Answer::Cancel) };
                answers.retain(|(other, _)| other != name);
                answers.extend(answer_json(&flag, &typed).map(|json| (name.to_owned(), json)));
                let refusal = checker.call_json("form", &json(&answers)).err();
                let mistakes = refusal.map(|error| error.violations()).unwrap_or_default();
                let is_here = |path: &str| path.split('[').next() == Some(name);
                let Some(mistake) = mistakes.iter().find(|one| is_here(one.path())) else { break };
                let sentence = mistake.describe(Subject::Named(name));
                writeln!(self.screen, "  {}", text::literal(&sentence))?;
            }
        }
        Ok(Answer::Accept(serde_json::from_str(&json(&answers)).map_err(io::Error::from)?))
    }
}

/// `None` leaves the field out.
fn answer_json(flag: &Flag, typed: &str) -> Option<String> {
    let convert = |word| value::from_word(word, flag.word_schema());
    let convert = |word| convert(word).unwrap_or_else(|_| value::quote(word));
    Some(match (&flag.form, yes_or_no(typed)) {
        _ if typed.is_empty() => return flag.when_absent().map(Into::into),
        (Form::Switch, Some(answer)) => answer.to_string(),
        (Form::List(_), _) => {
            let items: Vec<_> = typed.split(',').map(|item| convert(item.trim())).collect();
            format!("[{}]", items.join(","))
        }
        _ if flag.param.schema.allows(JsonType::String) => convert(typed),
        _ => convert(typed.trim()),
    })
}

fn yes_or_no(typed: &str) -> Option<bool> {
    match typed.trim().to_ascii_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

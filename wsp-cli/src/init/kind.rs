//! The type of a value, as far as its placeholder and its description show it.

use super::words::enclosed;

pub(super) struct Kind {
    /// A `type` of the config format.
    pub(super) name: &'static str,
    pub(super) choices: Vec<String>,
    /// The flag may be given several times.
    pub(super) is_repeated: bool,
    /// What the help only hints at.
    pub(super) guesses: Vec<String>,
}

impl Kind {
    pub(super) fn of(placeholder: &str, description: &str) -> Self {
        let word = placeholder.trim_matches(['<', '>']);
        let choices = choices(placeholder, description);
        let mut kind = Self { name: "str", choices, is_repeated: false, guesses: Vec::new() };
        // The names of types in Cobra and Click.
        kind.is_repeated =
            regex!(r"^(strings|u?ints|\[\]|[a-z0-9]+(Array|Slice|To[A-Z]\w+))$").is_match(word);
        if !kind.choices.is_empty() {
            return kind;
        } else if regex!(r"^(u?int(8|16|32|64)?(s|Slice)?|INT|INTEGER)$").is_match(word) {
            kind.name = "int";
        } else if regex!(r"^(float(32|64)?|FLOAT)$").is_match(word) {
            kind.name = "float";
        } else if regex!(r"(?i)^(n|num|number|count|depth|jobs|port|lines|cols|width)$")
            .is_match(word)
        {
            kind.name = "int";
            kind.guesses.push(format!("{word} is a whole number"));
        } else if is_path(word) {
            kind.name = "path";
            kind.guesses.push(format!("{word} is a path"));
        }
        kind
    }

    /// As [`of`](Self::of), for the value of a flag, whose description may say that it repeats.
    pub(super) fn of_flag(placeholder: &str, description: &str) -> Self {
        let mut kind = Self::of(placeholder, description);
        let repeats = regex!(
            r"(?i)(can|may) be (\w+ )?(multiple times|more than once|repeated)|repeatable|multi-allowed"
        );
        if !kind.is_repeated && repeats.is_match(description) {
            kind.is_repeated = true;
            kind.guesses.push("it may be repeated".into());
        }
        kind
    }
}

fn is_path(word: &str) -> bool {
    let path = regex!(
        r"(?i)^(\w+[_ -]|in|out|r|log|config|pattern)?(file(name)?|path(spec)?|dir|directory|folder)s?\d?$|^(src|source|dest|dst)$"
    );
    path.is_match(word)
}

fn choices(placeholder: &str, description: &str) -> Vec<String> {
    let listed = || {
        let list = regex!(r"\[possible values: ([^\]]+)\]").captures(description)?;
        Some(list[1].split(',').map(|choice| choice.trim().to_owned()).collect::<Vec<_>>())
    };
    let written = enclosed(placeholder, '{').or(enclosed(placeholder, '['));
    let written = written.map(|inner| inner.split([',', '|']).map(String::from).collect());
    let choices = written.filter(|choices: &Vec<_>| choices.len() > 1).or_else(listed);
    let is_literal = |choice: &String| regex!(r"^\w[\w.+-]*$").is_match(choice);
    choices.filter(|choices| choices.iter().all(is_literal)).unwrap_or_default()
}

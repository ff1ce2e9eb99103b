//! Writes one command as an entry of a config.

use std::collections::HashSet;
use std::fmt::Write;

use super::flag::{Count, Flag, LONGEST_NAME, Value};
use super::kind::Kind;
use super::page::Page;
use super::toml::{comment, description, literal, string, strings};
use super::usage::{Form, Operand};

/// The entry called `name`, which runs `argv` with the flags and operands of `page`.
pub(super) fn write(name: &str, argv: &[String], page: &Page) -> String {
    let mut entry = Entry::default();
    // The config format gives these names a meaning.
    entry.names.extend(["config_dir", "argv"].map(String::from));
    let form = page.forms.first();
    let mut operands = form.map(|form| entry.add_operands(form)).unwrap_or_default();
    let separator = form.and_then(|form| form.separator).filter(|&at| at < operands.len());
    let last = separator.map(|at| [vec![string("--")], operands.split_off(at)].concat());
    let (mut flags, mut greedy) = (Vec::new(), Vec::new());
    for flag in page.flags.iter().filter(|flag| !is_about_program(flag)) {
        let is_greedy = flag.value.as_ref().is_some_and(|value| value.is_greedy);
        if is_greedy { &mut greedy } else { &mut flags }.extend(entry.add_flag(flag));
    }

    let mut text = format!("[handlers.{}]\n", string(name));
    if page.forms.len() > 1 {
        text += &comment("Guess: the operands are those of the first line of usage.");
    }
    if page.flags.iter().any(|flag| flag.is_negatable) {
        text += &comment("Left out: the --no- form of each flag written as --[no-]name.");
    }
    for row in &page.unread {
        text += &comment(&format!("Left out, as it was not understood: {row}"));
    }
    if let Some(description) = description(&page.description) {
        let _ = writeln!(text, "description = {description}");
    }
    let program = argv.iter().map(|word| literal(word)).collect::<Vec<_>>().join(", ");
    let args =
        [vec![program], flags, operands, greedy, last.unwrap_or_default()].concat().join(",\n  ");
    text + &entry.params + &format!("command = [\n  {args},\n]\nresult = \"text\"\n")
}

fn is_about_program(flag: &Flag) -> bool {
    let is_short_help =
        flag.name().len() == 2 && regex!(r"(?i)\bhelp\b").is_match(&flag.description);
    matches!(flag.name(), "--help" | "-help" | "-?")
        || (flag.value.is_none()
            && (matches!(flag.name(), "--version" | "--usage") || is_short_help))
}

#[derive(Default)]
struct Entry {
    /// The lines that declare them.
    params: String,
    names: HashSet<String>,
    shorts: HashSet<char>,
}

/// A param's keys and their values, as TOML.
type Keys = Vec<(&'static str, String)>;

impl Entry {
    /// Declares the operands, and gives their items of `command`.
    fn add_operands(&mut self, form: &Form) -> Vec<String> {
        let mut args = Vec::new();
        // On wsp's command line, nothing can follow a list, and nothing required an optional word.
        let (mut is_positional, mut has_optional) = (true, false);
        let mut previous_optional = None::<String>;
        for (index, operand) in form.operands.iter().enumerate() {
            let mut kind = Kind::of(&operand.placeholder, &operand.description);
            kind.is_repeated = operand.is_repeated;
            is_positional &= operand.is_optional || !has_optional;
            let mut keys = type_keys(&kind);
            keys.extend(is_positional.then(|| ("positional", "true".into())));
            is_positional &= !operand.is_repeated;
            let is_next = operand.is_optional && form.separator != Some(index);
            keys.extend(previous_optional.take().filter(|_| is_next).as_deref().map(requires));
            let name = self.unique_name(&operand_name(operand));
            self.declare(&name, keys, &operand.description, &kind.guesses);
            args.push(optional(format!("\"{{{name}}}\""), operand.is_optional));
            has_optional |= operand.is_optional;
            previous_optional = Some(name).filter(|_| operand.is_optional && !operand.is_repeated);
        }
        args
    }

    /// Declares a flag's params, and gives its items of `command`.
    fn add_flag(&mut self, flag: &Flag) -> Vec<String> {
        let bare = flag.name().trim_start_matches('-');
        // `-r` and `-R` differ only in case.
        let wanted = if bare.len() == 1 { bare.into() } else { snake(bare) };
        let short = flag.short().filter(|&c| c.is_ascii_alphabetic() && c != 'h');
        let short = short.filter(|&c| self.shorts.insert(c));
        let short = Keys::from_iter(short.map(|c| ("short", string(&c.to_string()))));
        let Some(value) = &flag.value else {
            return vec![self.add_switch(flag, &wanted, short, &flag.description)];
        };
        let mut args = vec![self.add_value(flag, value, &wanted, short)];
        if value.is_optional {
            let about = format!("Pass {} with no value.", flag.name());
            args.push(self.add_switch(flag, &format!("{wanted}_bare"), Keys::new(), &about));
        }
        args
    }

    fn add_switch(&mut self, flag: &Flag, wanted: &str, short: Keys, about: &str) -> String {
        let name = self.unique_name(wanted);
        let mut keys = vec![("type", string("bool"))];
        // Go's libraries have switches that are on until they are set to false.
        let arg = if about.ends_with("(default true)") {
            format!("[\"{}={{{name}}}\"]", flag.name())
        } else {
            keys.push(("default", flag.is_required.to_string()));
            format!("{{ if = \"{name}\", args = [\"{}\"] }}", flag.name())
        };
        self.declare(&name, [keys, short].concat(), about, &[]);
        arg
    }

    fn add_value(&mut self, flag: &Flag, value: &Value, wanted: &str, short: Keys) -> String {
        let is_one_word = value.placeholders.len() == 1 && value.count != Count::Variadic;
        let mut kind = Kind::of_flag(&value.placeholders[0], &flag.description);
        kind.is_repeated = is_one_word && (kind.is_repeated || value.count == Count::Repeated);
        let mut keys = [type_keys(&kind), short].concat();
        keys.extend(flag.is_required.then(|| ("required", "true".into())));
        if kind.name == "str" && regex!(r"(^|_)(password|token|secret|api_key)$").is_match(wanted) {
            keys.push(("secret", "true".into()));
            kind.guesses.push("it is a secret".into());
        }
        let name = self.unique_name(wanted);
        let further = 2..=value.placeholders.len();
        let further: Vec<_> = further.map(|at| self.unique_name(&format!("{name}_{at}"))).collect();
        if !further.is_empty() {
            keys.push(("requires", strings(&further)));
            kind.guesses.push(format!("it takes {} values", value.placeholders.len()));
        }
        self.declare(&name, keys, &flag.description, &kind.guesses);
        let mut words = match value.joint {
            Some(joint) => format!("\"{}{joint}{{{name}}}\"", flag.name()),
            None => format!("\"{}\", \"{{{name}}}\"", flag.name()),
        };
        for (next, placeholder) in further.iter().zip(&value.placeholders[1..]) {
            let kind = Kind::of(placeholder, "");
            let keys = [type_keys(&kind), vec![requires(&name)]].concat();
            self.declare(
                next,
                keys,
                &format!("The {placeholder} of {}.", flag.name()),
                &kind.guesses,
            );
            let _ = write!(words, ", \"{{{next}}}\"");
        }
        if value.count == Count::Variadic {
            // A list in the flag's own group would repeat the flag, and only the last would count.
            let more = self.unique_name(&format!("{name}_more"));
            let keys = [type_keys(&Kind { is_repeated: true, ..kind }), vec![requires(&name)]];
            self.declare(&more, keys.concat(), &format!("Further values of {}.", flag.name()), &[]);
            let _ = write!(words, ", [\"{{{more}}}\"]");
        }
        format!("[{words}]")
    }

    fn unique_name(&mut self, wanted: &str) -> String {
        let plain = wanted.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_');
        let plain: String = plain.take(LONGEST_NAME).collect();
        let plain = if plain.trim_matches('_').is_empty() { "value".into() } else { plain };
        let mut name = plain.clone();
        for number in [2].into_iter().chain(self.names.len()..) {
            if self.names.insert(name.clone()) {
                break;
            }
            name = format!("{plain}_{number}");
        }
        name
    }

    fn declare(&mut self, name: &str, mut keys: Keys, about: &str, guesses: &[String]) {
        keys.extend(description(about).map(|text| ("description", text)));
        let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        let _ = write!(self.params, "params.{name} = {{ {} }}", keys.join(", "));
        self.params += &match guesses {
            [] => "\n".into(),
            _ => format!(" {}", comment(&format!("Guess: {}.", guesses.join(", and ")))),
        };
    }
}

fn type_keys(kind: &Kind) -> Keys {
    let mut keys = match kind.is_repeated {
        true => vec![("type", string("list")), ("items", string(kind.name))],
        false => vec![("type", string(kind.name))],
    };
    keys.extend((!kind.choices.is_empty()).then(|| ("choices", strings(&kind.choices))));
    keys
}

fn optional(arg: String, is_optional: bool) -> String {
    if is_optional { format!("[{arg}]") } else { arg }
}

/// A list's name is plural, which also leaves `file` to a flag `--file`.
fn operand_name(operand: &Operand) -> String {
    let is_choice = regex!(r"^\{.*,").is_match(&operand.placeholder);
    let name = if is_choice { "choice".into() } else { snake(&operand.placeholder) };
    let takes_s = regex!(r"[a-z][^sxyh0-9]$").is_match(&name);
    if operand.is_repeated && takes_s { name + "s" } else { name }
}

fn snake(name: &str) -> String {
    wsp_core::kebab_case(name).replace('-', "_")
}

/// A value that is passed only after another's would be lost, or be taken for that one.
fn requires(name: &str) -> (&'static str, String) {
    ("requires", string(name))
}

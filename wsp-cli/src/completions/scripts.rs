//! Writes completion rules in each shell's language. Every name and description is quoted.

use crate::text;

/// What to offer at one place on the command line. The first rule that fits is used.
pub(super) struct Rule {
    /// The method or command already typed; empty if there is none yet.
    pub(super) command: String,
    /// The flag whose value is being typed.
    pub(super) after: Option<String>,
    /// With none, the shell offers files.
    pub(super) offers: Vec<Offer>,
}

#[derive(Clone)]
pub(super) struct Offer {
    word: String,
    about: String,
}

impl Offer {
    pub(super) fn new(word: &str, description: &str) -> Self {
        Self { word: word.into(), about: text::summary(description) }
    }
}

/// `valued` are the flags that take a value and may come before the command.
pub(super) fn write(shell: &str, program: &str, valued: &[String], mut rules: Vec<Rule>) -> String {
    // A word with a control character can be neither shown nor typed.
    let is_plain = |word: &String| !word.contains(text::is_unprintable);
    rules.retain(|rule| is_plain(&rule.command) && rule.after.iter().all(is_plain));
    rules.iter_mut().for_each(|rule| rule.offers.retain(|offer| is_plain(&offer.word)));

    let (template, write_rule, separator): (_, fn(&Rule) -> String, _) = match shell {
        "bash" => (include_str!("template.bash"), |r| case(r, |offer| offer.word.clone()), " | "),
        "zsh" => (include_str!("template.zsh"), |rule| case(rule, described), " | "),
        _ => (include_str!("template.fish"), fish_rule, " "),
    };
    let keep = |allowed: &'static str| move |c: char| !(c.is_alphanumeric() || allowed.contains(c));
    // The rules go in last, so that nothing in them is taken for a slot.
    template
        .replace("__FUNCTION__", &format!("_{}", program.replace(keep(""), "_")))
        .replace("__PROGRAM__", &program.replace(keep("-._+"), "_"))
        .replace("__VALUED__", &valued.join(separator))
        .replace("    # __RULES__\n", &rules.iter().map(write_rule).collect::<String>())
}

/// An arm of the `case` in bash or zsh.
fn case(rule: &Rule, entry: fn(&Offer) -> String) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let after = rule.after.as_deref().map_or("*".into(), quote);
    let offers: Vec<_> = rule.offers.iter().map(|offer| quote(&entry(offer))).collect();
    format!("    {}$'\\t'{after}) offers=({}) ;;\n", quote(&rule.command), offers.join(" "))
}

/// An entry for zsh's `_describe`.
fn described(offer: &Offer) -> String {
    let escape = |text: &str| text.replace('\\', r"\\").replace(':', r"\:");
    let separator = if offer.about.is_empty() { "" } else { ":" };
    format!("{}{separator}{}", escape(&offer.word), escape(&offer.about))
}

fn fish_rule(rule: &Rule) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let mut test = format!("contains -- \"$command\" {}", quote(&rule.command));
    if let Some(flag) = &rule.after {
        test += &format!("; and contains -- \"$previous\" {}", quote(flag));
    }
    let pair = |offer: &Offer| format!(" {} {}", quote(&offer.word), quote(&offer.about));
    let action = match &rule.offers[..] {
        [] => "__fish_complete_path (commandline -ct)".into(),
        offers => format!("printf '%s\\t%s\\n'{}", offers.iter().map(pair).collect::<String>()),
    };
    format!("    if {test}\n        {action}\n        return\n    end\n")
}

//! What one page of help says about its command.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::flag::Flag;
use super::layout::{Layout, Row};
use super::usage::{Arities, Form, Operand};
use super::words::{enclosed, split};

#[derive(Clone, Default)]
pub(super) struct Page {
    pub(super) description: String,
    /// The ways to run the command itself. Their flags are among `flags`.
    pub(super) forms: Vec<Form>,
    pub(super) flags: Vec<Flag>,
    pub(super) subcommands: Vec<Subcommand>,
    /// Rows that look like flags, and could not be read.
    pub(super) unread: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Subcommand {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) description: String,
    /// What its lines of usage say, if only those name it.
    pub(super) usage: Option<Page>,
}

impl Page {
    /// `last_word` is the last of the words that lead to this command.
    pub(super) fn parse(help: &str, last_word: &str) -> Self {
        let Layout { usage, prose, rows } = Layout::of(help);
        let mut page = Self { description: description(&prose), ..Self::default() };
        page.add_flag_rows(&rows);
        let arity = |flag: &Flag| {
            flag.value
                .as_ref()
                .filter(|value| !value.is_optional)
                .map_or(0, |v| v.placeholders.len())
        };
        let names = page.flags.iter().flat_map(|flag| flag.names.iter().map(move |n| (&**n, flag)));
        let arities: Arities = names.map(|(name, flag)| (name, arity(flag))).collect();
        let mut forms: Vec<_> =
            usage.iter().map(|line| Form::parse(line, last_word, &arities)).collect();

        let has_slot = forms.iter().flat_map(|form| &form.operands).any(is_command_slot);
        let is_cobra = help.contains(" [command] --help\" for more information");
        if has_slot || regex!(r"(?i)command[>\]]? --help").is_match(help) {
            page.subcommands = listed_subcommands(&rows, is_cobra);
        }
        if page.subcommands.is_empty() {
            page.subcommands = subparsers(&forms, &rows);
        }
        if page.subcommands.is_empty() {
            page.subcommands = take_keyword_forms(&mut forms);
        } else {
            // Cobra adds one line for the subcommands to that of a command which runs by itself.
            let own = forms.first().filter(|_| is_cobra && forms.len() == 2).cloned();
            forms.retain_mut(runs_without_subcommand);
            if let Some(mut own) = own.filter(|_| forms.is_empty()) {
                own.operands.retain(|operand| !is_command_slot(operand));
                forms.push(own);
            }
        }
        describe_operands(&mut forms, &rows);
        page.add_forms(forms);
        page
    }

    pub(super) fn is_empty(&self) -> bool {
        self.forms.is_empty() && self.flags.is_empty() && self.subcommands.is_empty()
    }

    fn add_flag_rows(&mut self, rows: &[Row]) {
        let rows =
            || rows.iter().filter(|row| row.is_flag() && !row.section.starts_with("example"));
        let column = commonest(rows().filter_map(Row::description_column));
        let mut places = HashMap::new();
        for row in rows() {
            let (head, first_line) = flag_columns(row, column);
            let Some(flags) = Flag::parse(head) else {
                self.unread.push(row.columns().0.into());
                continue;
            };
            let description = joined(first_line, &row.more);
            let is_required = regex!(r"(?i)[\[(;] ?required[\])]").is_match(&description);
            for flag in flags {
                let flag = Flag { description: description.clone(), is_required, ..flag };
                let at = *places.entry(flag.name().to_owned()).or_insert(self.flags.len());
                match self.flags.get_mut(at) {
                    Some(first) => first.merge(flag),
                    None => self.flags.push(flag),
                }
            }
        }
    }

    /// Adds the flags that only the usage names, and notes those that it always has.
    fn add_forms(&mut self, mut forms: Vec<Form>) {
        let names = self.flags.iter().enumerate();
        let names = names.flat_map(|(at, flag)| flag.names.iter().map(move |n| (n.clone(), at)));
        let mut known: HashMap<_, _> = names.collect();
        let is_only_form = forms.len() == 1;
        for mut flag in forms.iter_mut().flat_map(|form| form.flags.drain(..)) {
            flag.is_required &= is_only_form;
            if let Some(&at) = flag.names.iter().find_map(|name| known.get(name)) {
                self.flags[at].is_required |= flag.is_required;
            } else {
                known.extend(flag.names.iter().map(|name| (name.clone(), self.flags.len())));
                self.flags.push(flag);
            }
        }
        self.forms = forms;
    }
}

/// The first paragraph that is not a banner or a complaint about `--help`.
fn description(prose: &[String]) -> String {
    let noise = regex!(
        r"(?i)^\S+ (version |v)?\d+\.\d|^error|^(see|try|use|run) .*help|(unknown|illegal|invalid|unrecognized) option|^mandatory "
    );
    let is_sentence = |text: &&String| text.contains(' ') && !noise.is_match(text);
    prose.iter().find(is_sentence).cloned().unwrap_or_default()
}

/// A row's text, with a line end between its paragraphs.
fn joined(first_line: &str, more: &[String]) -> String {
    let mut text = first_line.to_owned();
    for line in more {
        let is_broken_word =
            text.strip_suffix('-').is_some_and(|it| it.ends_with(char::is_alphabetic));
        match line.as_str() {
            "" => text.push('\n'),
            _ if is_broken_word => text += line,
            _ => text += &format!(" {line}"),
        }
    }
    text.trim().into()
}

fn commonest(columns: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::<usize, usize>::new();
    columns.for_each(|column| *counts.entry(column).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(column, _)| column)
}

/// A flag's names and value, and its description, which a long name leaves only one space before.
fn flag_columns(row: &Row, column: Option<usize>) -> (&str, &str) {
    let (head, description) = row.columns();
    let syntax = regex!(r"^([-<\[({/|]|\.\.\.|or$|[A-Z][^a-z]+$)|,$");
    let words = split(head, ' ');
    let Some(plain) = words.iter().position(|word| !syntax.is_match(word)) else {
        return (head, description);
    };
    let start = words[plain].as_ptr().addr() - head.as_ptr().addr();
    let rest = &words[plain..];
    // A lower-case placeholder is one word, or one after each name.
    let is_prose = rest.iter().take(3).filter(|word| !syntax.is_match(word)).count() == 3;
    let is_aligned = column.is_some_and(|column| row.indent + start >= column)
        && (rest.len() > 1 || row.more.is_empty());
    let follows_value = plain > 0 && regex!(r"[>\]=]").is_match(words[plain - 1]);
    if is_prose || (description.is_empty() && (is_aligned || follows_value)) {
        (head[..start].trim_end(), &row.line[start..])
    } else {
        (head, description)
    }
}

fn is_command_slot(operand: &Operand) -> bool {
    regex!(r"(?i)^<?(sub-?)?(command|cmd)s?\d?>?$").is_match(&operand.placeholder)
}

/// Drops the place of the subcommand from a form, and says whether anything is left to run.
fn runs_without_subcommand(form: &mut Form) -> bool {
    let is_slot =
        |operand: &Operand| is_command_slot(operand) || operand.placeholder.starts_with('{');
    let Some(slot) = form.operands.iter().position(is_slot) else {
        // A form that needs a flag is a special mode.
        return !form.needs_flag;
    };
    let runs = slot > 0 && form.operands[slot].is_optional;
    form.operands.truncate(slot);
    runs
}

/// The rows under headings such as "Commands". Cobra lets a program choose those headings.
fn listed_subcommands(rows: &[Row], is_cobra: bool) -> Vec<Subcommand> {
    let is_listed = |row: &&Row| {
        let other = regex!(r"alias|extension|external|example|topic|flags|environment");
        (is_cobra || row.section.contains("command")) && !other.is_match(&row.section)
    };
    subcommands(rows.iter().filter(is_listed))
}

/// The subcommands in a list that has no heading and no usage.
pub(super) fn bare_list(list: &str) -> Vec<Subcommand> {
    subcommands(Layout::of(&format!("Commands:\n{list}")).rows.iter())
}

fn subcommands<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Vec<Subcommand> {
    let columns: HashSet<_> = rows.clone().filter_map(Row::description_column).collect();
    let pattern = regex!(r"^([a-z](?:[\w.:-]{0,38}\w)?)( \([\w, -]+\)|(?:, [\w-]+)*)[:*]?( +|$)");
    let mut seen = HashSet::new();
    let subcommand = |row: &Row| {
        let parts = pattern.captures(&row.line)?;
        let end = parts[0].len();
        // After one space comes a description only if it lines up with the others.
        let is_row =
            &parts[3] != " " || columns.is_empty() || columns.contains(&(row.indent + end));
        let aliases = regex!(r"[\w-]+").find_iter(&parts[2]).map(|alias| alias.as_str().into());
        (is_row && seen.insert(parts[1].to_owned())).then(|| Subcommand {
            name: parts[1].into(),
            aliases: aliases.collect(),
            description: joined(row.line[end..].trim_start_matches("- "), &row.more),
            usage: None,
        })
    };
    rows.filter_map(subcommand).collect()
}

/// argparse's subcommands: `{add,list} ...` at the end of the usage, and as the last operand's row.
fn subparsers(forms: &[Form], rows: &[Row]) -> Vec<Subcommand> {
    let slot = forms.first().and_then(|form| form.operands.last()).filter(|slot| slot.is_repeated);
    let find = |slot: &Operand| rows.iter().position(|row| row.columns().0 == slot.placeholder);
    let Some((slot, at)) = slot.zip(slot.and_then(find)) else { return Vec::new() };
    let below = rows[at + 1..].iter().take_while(|row| row.section == rows[at].section);
    // With a further operand, the dots are that one's, and the words are only choices.
    if below.clone().any(|row| row.indent <= rows[at].indent) {
        return Vec::new();
    }
    let described = subcommands(below);
    match enclosed(&slot.placeholder, '{') {
        Some(names) if described.is_empty() => {
            bare_list(&format!(" {}", names.replace(',', "\n ")))
        }
        _ => described,
    }
}

/// Subcommands that only the usage shows, as `git remote` has: several forms that begin with a word.
fn take_keyword_forms(forms: &mut Vec<Form>) -> Vec<Subcommand> {
    let marks_placeholders =
        forms.iter().flat_map(|form| &form.operands).any(|one| one.placeholder.starts_with('<'));
    if !marks_placeholders || forms.iter().filter_map(Form::keyword).count() < 2 {
        return Vec::new();
    }
    let mut by_name = BTreeMap::<String, Vec<Form>>::new();
    for mut form in forms.extract_if(.., |form| form.keyword().is_some()) {
        let name = form.operands.remove(0).placeholder;
        form.separator = form.separator.map(|at| at.saturating_sub(1));
        by_name.entry(name).or_default().push(form);
    }
    let subcommand = |(name, forms)| {
        let mut page = Page::default();
        page.add_forms(forms);
        Subcommand { name, aliases: Vec::new(), description: String::new(), usage: Some(page) }
    };
    by_name.into_iter().map(subcommand).collect()
}

fn describe_operands(forms: &mut [Form], rows: &[Row]) {
    let key = |text: &str| text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let rows = rows.iter().filter(|row| !row.is_flag() && row.section.contains("argument"));
    let by_name: HashMap<_, _> = rows.map(|row| (key(row.columns().0), row)).collect();
    for operand in forms.iter_mut().take(1).flat_map(|form| &mut form.operands) {
        if let Some(row) = by_name.get(&key(&operand.placeholder)) {
            operand.description = joined(row.columns().1, &row.more);
        }
    }
}

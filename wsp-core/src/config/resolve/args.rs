//! The items of `command`.

use std::collections::HashSet;

use super::params::Param;
use super::resolver::{Accepts, IfAbsent, Resolver, sole_placeholder};
use super::template::{Arg, Template, is_name};
use crate::config::parse::format::{BlockTable, ParamType};
use crate::config::parse::read::Spanned;
use crate::config::parse::values::RawArg;

impl Resolver<'_> {
    pub(crate) fn args(&mut self, args: &[RawArg], absent: IfAbsent) -> Vec<Arg> {
        args.iter().filter_map(|arg| self.arg(arg, absent, false)).collect()
    }

    fn arg(&mut self, arg: &RawArg, absent: IfAbsent, in_group: bool) -> Option<Arg> {
        let raw = match arg {
            RawArg::Text(raw) => raw,
            RawArg::Group(group) => return Some(self.group(group)),
            RawArg::Block(block) => return self.block(block),
        };
        let takes_list = in_group || sole_placeholder(&raw.value).is_some();
        let text =
            self.path(raw, absent, if takes_list { Accepts::TextOrList } else { Accepts::Text });
        let mut is_optional_list = false;
        for reference in text.references() {
            if let Some(param) = self.params.by_name.get_mut(&reference.path) {
                param.in_command = true;
                // ["--force", "{force}"] reads like a switch, and would pass --force for false too.
                if param.kind() == ParamType::Bool && text.as_reference().is_some() {
                    let message =
                        format!("the bool '{}' cannot be a whole argument", reference.path);
                    let help = "write { if = \"name\", args = [...] }, or \"--flag={name}\"";
                    self.report.add(raw.span, message).help(help);
                }
                is_optional_list |= param.kind() == ParamType::List
                    && takes_list
                    && param.declared.required == Some(false);
            }
        }
        let arg = Arg::Text(text);
        Some(if is_optional_list && !in_group { Arg::Group(vec![arg]) } else { arg })
    }

    fn group(&mut self, group: &Spanned<Vec<RawArg>>) -> Arg {
        let before = self.report.len();
        let args: Vec<_> =
            group.value.iter().filter_map(|arg| self.arg(arg, IfAbsent::LeftOut, true)).collect();
        let references = args.iter().filter_map(Arg::as_text).flat_map(Template::references);
        let paths: HashSet<_> = references.map(|reference| &reference.path).collect();
        let params = paths.iter().filter_map(|path| self.params.by_name.get(*path));
        if params.filter(|param| Param::is_spread(param)).count() > 1 {
            self.report.add(group.span, "a group can be repeated for only one list");
        }
        let has_config_dir =
            |arg: &RawArg| matches!(arg, RawArg::Text(raw) if raw.value.contains("{config_dir}"));
        if paths.is_empty()
            && self.report.len() == before
            && !group.value.iter().any(has_config_dir)
        {
            let help =
                "put the arguments straight in 'command', or in { if = \"flag\", args = [...] }";
            self.report.add(group.span, "an optional group needs a placeholder").help(help);
        }
        Arg::Group(args)
    }

    fn block(&mut self, BlockTable { when, unless, each, args, keys }: &BlockTable) -> Option<Arg> {
        let kinds = [("if", when), ("unless", unless), ("each", each)];
        let mut given = kinds.into_iter().filter(|(key, _)| keys.has(key));
        let first = given.next();
        if first.is_none() || !keys.has("args") {
            let message = "this table needs 'args', and one of 'if', 'unless' and 'each'";
            keys.report_missing(message, self.report);
        }
        let (key, name) = first?;
        for (other, _) in given {
            keys.forbid(&[other], &format!("does not go with '{key}'"), self.report);
        }
        let Spanned { value: path, span } = name.as_ref()?;
        let (kind, accepts) =
            if key == "each" { ("dict", Accepts::Dict) } else { ("bool", Accepts::Bool) };
        if !path.split('.').all(is_name) {
            let message = format!("'{key}' takes the name of a {kind} param, without braces");
            self.report.add(*span, message);
            return None;
        }
        let reference = self.reference(path, *span, IfAbsent::LeftOut, accepts);
        let outer = self.each.clone();
        if key == "each" {
            self.each = Some(reference.clone());
        }
        // These are needed only when they are kept, which is checked at the call.
        let args = self.args(args.as_deref().unwrap_or_default(), IfAbsent::LeftOut);
        self.each = outer;
        Some(match key {
            "each" => Arg::Each(reference, args),
            _ => Arg::If(reference, key == "if", args),
        })
    }
}

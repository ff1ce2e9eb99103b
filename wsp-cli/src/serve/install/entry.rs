//! The command that starts this same server from any folder.

use std::path::{self, Path};

use clap::ArgMatches;
use serde_json::Value;
use wsp_core::SchemaView;

use crate::failure::{Failure, Result};
use crate::flags::{Flag, Form};
use crate::line::{Line, Origin};
use crate::program::Program;
use crate::setup::Setup;
use crate::text::plain;

/// A server, as a client's config has it.
pub(crate) struct Entry {
    pub(super) name: String,
    /// The program and its arguments.
    pub(super) words: Vec<String>,
    /// The flags that were left out, each with the variable that can stand in for it.
    pub(super) secrets: Vec<(String, Option<String>)>,
}

impl Entry {
    /// `server` is the program as its configs describe it, and `options` is the JSON of `line.own`.
    pub(crate) fn new(
        server: &Program,
        line: &Line,
        setup: Option<&Setup>,
        options: &str,
        flags: &ArgMatches,
    ) -> Result<Self> {
        let program = std::env::current_exe().map_err(|e| Failure::io("find this program", e))?;
        let origin = line.options.origin.as_ref().map(anchored).transpose()?;
        // One program can serve many sources, and each needs an entry of its own.
        let source = origin.as_ref().filter(|_| server.name == line.program.name).and_then(label);
        let name = source.map_or(server.name.clone(), |label| format!("{}-{label}", server.name));
        let mut entry = Self {
            name: name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"),
            words: vec![absolute(&program)?],
            secrets: Vec::new(),
        };
        entry.words.extend(origin.iter().flat_map(Origin::words));
        if let Some(setup) = setup {
            let values = setup.check(line, options)?;
            for flag in line.own.flags {
                if let Some(value) = values.get(flag.param.name) {
                    entry.add_option(flag, value.clone(), setup.takes_paths(flag.param.name))?;
                }
            }
        }
        entry.words.extend(line.options.limits.words());
        entry.words.push("serve".into());
        for arg in super::super::flags().iter().filter(|arg| arg.get_id() != "install") {
            let id = arg.get_id().as_str();
            if matches!(flags.try_get_one(id), Ok(Some(true))) {
                entry.words.push(format!("--{id}"));
            }
            let values = flags.try_get_many::<String>(id).ok().flatten().into_iter().flatten();
            entry.words.extend(values.map(|value| format!("--{id}={value}")));
        }
        match entry.words.iter().find(|word| word.contains("${")) {
            Some(word) => Err(Failure::usage(format_args!(
                "'{word}' cannot be installed: a client would take its '${{' for a variable"
            ))),
            None => Ok(entry),
        }
    }

    fn add_option(&mut self, flag: &Flag, mut value: Value, takes_paths: bool) -> Result<()> {
        if takes_paths {
            anchor_paths(&mut value)?;
        }
        if value.is_null() || flag.param.schema.keyword("default") == Some(&value) {
            return Ok(());
        }
        if flag.options.secret || holds_secret(&value, &flag.param.schema) {
            self.secrets.push((flag.name.clone(), flag.options.env.clone()));
            return Ok(());
        }
        let name = format!("--{}", flag.name);
        let attached = |value: &Value| format!("{name}={}", plain(value));
        let tuple = |tuple: &Value| {
            let parts = tuple.as_array().into_iter().flatten().map(plain);
            Vec::from_iter(std::iter::once(name.clone()).chain(parts))
        };
        self.words.extend(match (&flag.form, &value) {
            (Form::Switch, Value::Bool(true)) => vec![name.clone()],
            (Form::Switch, _) if flag.when_absent() == Some("false") => Vec::new(),
            (Form::Switch, _) => vec![format!("--no-{}", flag.name)],
            (Form::Count, count) => vec![name.clone(); count.as_u64().unwrap_or(0) as usize],
            (Form::Words { is_list: true, .. }, Value::Array(tuples)) => {
                tuples.iter().flat_map(tuple).collect()
            }
            (Form::Words { .. }, parts) => tuple(parts),
            (Form::List(_) | Form::Rest(_), Value::Array(items)) => {
                items.iter().map(attached).collect()
            }
            (_, value) => vec![attached(value)],
        });
        Ok(())
    }
}

fn holds_secret(value: &Value, schema: &SchemaView) -> bool {
    let within = |value, schema: Option<SchemaView>| {
        schema.is_some_and(|schema| holds_secret(value, &schema))
    };
    match value {
        Value::Array(items) => items.iter().any(|item| within(item, schema.items())),
        Value::Object(members) => members.iter().any(|(key, value)| {
            match schema.fields().into_iter().find(|field| field.name == key) {
                Some(field) => field.options.secret || holds_secret(value, &field.schema),
                None => within(value, schema.values()),
            }
        }),
        _ => false,
    }
}

fn anchor_paths(value: &mut Value) -> Result<()> {
    match value {
        // A dash stands for a standard stream.
        Value::String(path) if !matches!(&**path, "" | "-") => *path = absolute(Path::new(path))?,
        Value::Array(items) => items.iter_mut().try_for_each(anchor_paths)?,
        _ => {}
    }
    Ok(())
}

/// `origin`, free of the working folder and of `PATH`, which a desktop program does not share.
fn anchored(origin: &Origin) -> Result<Origin> {
    Ok(match origin {
        Origin::Config(path) => Origin::Config(absolute(path)?.into()),
        Origin::Adapter(_) => origin.clone(),
        Origin::Tool(words) => {
            let anchor = |(at, word): (usize, &String)| match at {
                0 => which::which(word).map_or(Ok(word.clone()), |program| absolute(&program)),
                _ if word.contains(['.', '/']) && Path::new(word).exists() => {
                    absolute(word.as_ref())
                }
                _ => Ok(word.clone()),
            };
            Origin::Tool(words.iter().enumerate().map(anchor).collect::<Result<_>>()?)
        }
    })
}

/// A word that tells `origin` from others.
fn label(origin: &Origin) -> Option<&str> {
    match origin {
        Origin::Adapter(name) => Some(name),
        Origin::Config(path) if path.file_stem()? == "wsp" => path.parent()?.file_name()?.to_str(),
        Origin::Config(path) => path.file_stem()?.to_str(),
        Origin::Tool(words) => {
            words.iter().map(Path::new).rfind(|word| word.is_absolute())?.file_stem()?.to_str()
        }
    }
}

fn absolute(path: &Path) -> Result<String> {
    let whole = path::absolute(path).map_err(|e| Failure::io("find the working folder", e))?;
    let text = whole.into_os_string().into_string();
    text.map_err(|path| Failure::not_unicode(&path.to_string_lossy()))
}

//! A template is refused with a report, or filled as a plain reading of the syntax says.

use serde_json::json;
use wsp_core::{Config, Registry};

/// Values that would change if they were expanded again.
const VALUES: [(&str, &str); 2] = [("a", "{b}"), ("b", "}}{{")];

pub fn fuzz(choice: u8, data: &[u8]) {
    // A NUL is refused in any string, before the syntax is looked at.
    let Some(template) = str::from_utf8(data).ok().filter(|text| !text.contains('\0')) else {
        return;
    };
    let (params, steps) = (
        json!({ "a": { "required": true }, "b": { "required": true } }),
        json!([{ "transform": "." }]),
    );
    let config = if choice & 1 == 0 {
        let entry = json!({ "params": params, "steps": steps, "template": [template] });
        Config::from_json("fuzz", &json!({ "handlers": { "m": entry } }).to_string())
    } else {
        // TOML reads JSON's strings, but for a raw DEL.
        let quoted = json!(template).to_string().replace('\x7f', "\\u007f");
        let entry =
            "params = { a.required = true, b.required = true }\nsteps = [{ transform = '.' }]";
        Config::from_toml("fuzz", &format!("[handlers.m]\n{entry}\ntemplate = [{quoted}]\n"))
    };
    let registry = config.and_then(|config| Registry::new().with_config(config));
    match (registry, expand(template)) {
        (Ok(registry), Some(expected)) => {
            assert_eq!(registry.dispatch("m", VALUES.into_iter().collect()), Ok(json!([expected])));
        }
        (Ok(_), None) => assert!(template.contains("{config_dir}"), "{template:?} was accepted"),
        (Err(report), expected) => {
            assert!(expected.is_none() && report.to_string().contains("fuzz:"), "{report}")
        }
    }
}

fn expand(mut rest: &str) -> Option<String> {
    let tokens = [("{{", "{"), ("}}", "}"), ("{a}", VALUES[0].1), ("{b}", VALUES[1].1)];
    let mut expanded = String::new();
    while let Some(next) = rest.chars().next() {
        let (taken, given) = match tokens.iter().find(|(token, _)| rest.starts_with(token)) {
            Some((token, value)) => (token.len(), *value),
            None if "{}".contains(next) => return None,
            None => (next.len_utf8(), &rest[..next.len_utf8()]),
        };
        expanded += given;
        rest = &rest[taken..];
    }
    Some(expanded)
}

//! Writes text and changes to environment variables in each shell's own syntax.

use std::collections::BTreeMap;
use std::env;

use anyhow::Result;
use wsp_core::{Error, params};

use crate::system::platform;

#[params]
#[derive(Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Shell {
    Bash,
    Cmd,
    #[serde(alias = "tcsh")]
    Csh,
    Fish,
    #[serde(alias = "pwsh")]
    Powershell,
    #[serde(alias = "dash", alias = "ksh")]
    Sh,
    Zsh,
}

/// Whether shells keep this variable up to date themselves, so that it is no part of an activation.
pub(crate) fn keeps(name: &str) -> bool {
    matches!(name, "_" | "OLDPWD" | "PWD" | "SHLVL")
}

impl Shell {
    /// `text` as it is written between single quotes, or in a batch file with no quotes.
    pub(crate) fn escape(self, text: &str) -> String {
        let mut escaped = String::new();
        for character in text.chars() {
            match (self, character) {
                (Shell::Bash | Shell::Csh | Shell::Sh | Shell::Zsh, '\'') => escaped += r"'\'",
                (Shell::Csh, '!' | '\n') | (Shell::Fish, '\\' | '\'') => escaped.push('\\'),
                (Shell::Powershell, '\'' | '‘' | '’' | '‚' | '‛') | (Shell::Cmd, '%') => {
                    escaped.push(character)
                }
                (Shell::Cmd, '^' | '&' | '|' | '<' | '>' | '(' | ')' | '"') => escaped.push('^'),
                _ => {}
            }
            escaped.push(character);
        }
        escaped
    }

    /// A script that makes these changes. It leaves out a variable that no shell could name.
    pub(crate) fn script(
        self,
        set: &BTreeMap<String, String>,
        unset: &[String],
        path_prepend: &[String],
    ) -> Result<String> {
        let mut lines: Vec<_> =
            unset.iter().filter(|name| is_name(name)).map(|name| self.unset(name)).collect();
        for (name, value) in set.iter().filter(|(name, _)| is_name(name)) {
            if self == Shell::Cmd && value.contains(['\r', '\n']) {
                let message = format!("{name} has a line break, which a batch file cannot set");
                return Err(Error::failed("unsupported", message).into());
            }
            lines.push(self.set(name, &self.escape(value)));
        }
        lines.push(self.prepend(&self.join_paths(path_prepend)?));
        let script = lines.join("\n") + "\n";
        Ok(if self == Shell::Cmd && !script.is_ascii() { in_utf8(&script) } else { script })
    }

    fn join_paths(self, folders: &[String]) -> Result<String> {
        if matches!(self, Shell::Cmd | Shell::Powershell) {
            return Ok(env::join_paths(folders)?.to_string_lossy().into());
        }
        Ok(folders.iter().map(|folder| platform::posix_path(folder)).collect::<Vec<_>>().join(":"))
    }

    fn unset(self, name: &str) -> String {
        match self {
            Shell::Bash | Shell::Sh | Shell::Zsh => format!("unset {name}"),
            Shell::Cmd => format!("@set {name}="),
            Shell::Csh => format!("unsetenv {name}"),
            Shell::Fish => format!("set -eg {name}"),
            Shell::Powershell => format!("$env:{name} = $null"),
        }
    }

    fn set(self, name: &str, escaped: &str) -> String {
        match self {
            Shell::Bash | Shell::Sh | Shell::Zsh => format!("export {name}='{escaped}'"),
            Shell::Cmd => format!("@set {name}={escaped}"),
            Shell::Csh => format!("setenv {name} '{escaped}'"),
            Shell::Fish => format!("set -gx {name} '{escaped}'"),
            Shell::Powershell => format!("$env:{name} = '{escaped}'"),
        }
    }

    fn prepend(self, folders: &str) -> String {
        let start = self.set("PATH", &self.escape(folders));
        match self {
            // An empty entry would stand for the working folder.
            Shell::Bash | Shell::Sh | Shell::Zsh => start + r#""${PATH:+:$PATH}""#,
            // No folder's name has a quote, and PATH as it is may have any other character.
            Shell::Cmd => format!(r#"@set "PATH={};%PATH%""#, folders.replace('%', "%%")),
            Shell::Csh => start + r#"":$PATH""#,
            Shell::Fish => start + " $PATH",
            Shell::Powershell => start + " + [IO.Path]::PathSeparator + $env:PATH",
        }
    }
}

/// cmd reads each line of a batch file in the code page that the console has at that moment.
fn in_utf8(batch: &str) -> String {
    const CHCP: &str = r"%SystemRoot%\System32\chcp.com";
    format!(
        "@for /f \"tokens=2 delims=:.\" %%P in ('{CHCP}') do @set _WSP_CODE_PAGE=%%P\n\
         @{CHCP} 65001 >nul\n{batch}@{CHCP} %_WSP_CODE_PAGE% >nul\n@set _WSP_CODE_PAGE=\n"
    )
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

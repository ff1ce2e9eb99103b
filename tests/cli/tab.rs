//! Completion scripts, tried with the Tab key in the real shells.

use std::process::Command;

use crate::harness::{command, run, write};
use crate::screen::Screen;
use crate::support::install;

/// What is typed before Tab, and the words that the line then has, as the program would get them.
const CASES: [(&str, &str); 13] = [
    ("gre", "<greet>"),
    ("--config a.toml --raw rep", "<--config><a.toml><--raw><report>"),
    ("--config=a.toml ech", "<--config=a.toml><echo>"),
    ("db:c", "<db:clash>"),
    ("db:clash --ca", "<db:clash><--cache>"),
    ("greet --name echo --ti", "<greet><--name><echo><--times>"),
    ("echo --no-d", "<echo><--no-dry-run>"),
    ("echo --colour g", "<echo><--colour><green>"),
    ("echo --colour it", "<echo><--colour><it's $(touch hacked):blue>"),
    ("help --format mar", "<help><--format><markdown>"),
    ("help fai", "<help><fail>"),
    ("serve --mc", "<serve><--mcp>"),
    ("--config sam", "<--config><sample.toml>"),
];

/// The same for `notes`, whose notes are in `notes` and `other`.
const LIVE_CASES: [(&str, &str); 12] = [
    ("note wr", "<note><write>"),
    ("note/del", "<note/delete>"),
    ("help note ap", "<help><note><append>"),
    ("note read to", "<note><read><to do>"),
    ("note read 'to", "<note><read><to do>"),
    ("note read \"it", "<note><read><it's $(touch hacked) `a` \"b\" *!;>"),
    ("note write -f it", "<note><write><-f><it's $(touch hacked) `a` \"b\" *!;>"),
    ("note rm 'to do' 東", "<note><rm><to do><東京:1>"),
    ("note sign --name=東", "<note><sign><--name=東京:1>"),
    ("--dir other note read ", "<--dir><other><note><read><elsewhere>"),
    ("note read --dir other e", "<note><read><--dir><other><elsewhere>"),
    ("search --ig", "<search><--ignore-case>"),
];

/// `setup` loads the file `script`, and makes `PROGRAM` print its arguments.
fn completes(shell: &str, start: &[&str], setup: &str) {
    for (program, cases) in [("cli_tool", &CASES[..]), ("notes", &LIVE_CASES)] {
        let folder = tempfile::tempdir().unwrap();
        let script = run(&mut command(program, &format!("completions {shell}"))).text();
        write(folder.path(), "script", &script);
        write(folder.path(), "sample.toml", "");
        let odd = "notes/it's $(touch hacked) `a` \"b\" *!;";
        for note in ["notes/to do", "notes/東京:1", odd, "other/elsewhere"] {
            std::fs::create_dir_all(folder.path().join(note).parent().unwrap()).unwrap();
            write(folder.path(), &format!("{note}.md"), "");
        }
        let mut command = Command::new(start[0]);
        command.args(&start[1..]).current_dir(&folder).env("LC_ALL", "C.UTF-8");
        for variable in ["HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"] {
            command.env(variable, folder.path());
        }
        let mut screen = Screen::start(command.env("POWERSHELL_TELEMETRY_OPTOUT", "1"));
        // A line that is typed ahead of PowerShell's prompt does not end at Enter.
        let prompt = if shell == "powershell" { "\nPS " } else { "" };
        screen.shows(prompt.trim_start());
        screen.press(&format!("{}; printf '<%s>\\n' ready\r", setup.replace("PROGRAM", program)));
        screen.shows(&format!("<ready>{prompt}"));
        for (number, (typed, words)) in cases.iter().enumerate() {
            // PowerShell writes a file's name as a path.
            let words = words
                .replace("<sample", if shell == "powershell" { "<./sample" } else { "<sample" });
            screen.press(&format!("{program} {typed}\t {number}\r"));
            screen.shows(&format!("{words}<{number}>{prompt}"));
        }
        assert!(!folder.path().join("hacked").exists());
    }
}

const PRINT_ARGUMENTS: &str = r#"PROGRAM() { printf '<%s>' "$@"; echo; }"#;

#[test]
#[ignore = "needs bash"]
fn bash_completes_methods_flags_and_values() {
    completes("bash", &["bash", "--norc"], &format!("source ./script; {PRINT_ARGUMENTS}"));
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_methods_flags_and_values() {
    let compinit = "autoload compinit; compinit -D -u";
    completes("zsh", &["zsh", "-f"], &format!("{compinit}; source ./script; {PRINT_ARGUMENTS}"));
    let on_fpath = "mv script _PROGRAM; fpath+=$PWD";
    completes("zsh", &["zsh", "-f"], &format!("{on_fpath}; {compinit}; {PRINT_ARGUMENTS}"));
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_methods_flags_and_values() {
    let setup = "source ./script; function PROGRAM; printf '<%s>' $argv; echo; end";
    completes("fish", &["fish", "--no-config", "--private"], setup);
}

#[test]
#[ignore = "needs micromamba"]
fn powershell_completes_methods_flags_and_values() {
    let folder = install::once("powershell", |folder| {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
        install::run(create.arg(folder.join("env")).arg("powershell=7"))
    });
    let pwsh = folder.unwrap().join("env/bin/pwsh");
    let setup = "Get-Content -Raw script | Invoke-Expression; Set-PSReadLineOption -PredictionSource None; \
                 function PROGRAM { -join ($args | ForEach-Object { \"<$_>\" }) }";
    completes("powershell", &[pwsh.to_str().unwrap(), "-NoProfile", "-NoLogo"], setup);
}

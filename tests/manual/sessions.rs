//! Follows a page as its reader would: in one POSIX shell on a terminal, with an empty home.
//!
//! - In a `console` block, `$ ` begins a command, and a final `\` continues it. The other lines are
//!   what it prints, where a line `...` stands for any lines and `[..]` for any part of one.
//! - What follows `[y/N] ` or `]: ` on such a line is typed as the answer.
//! - A block that begins with a comment naming a file, as `# git.toml` does, is added to that file.
//! - A command that ends with `&` is a server. It gets a free port in place of 3000, and only what
//!   it prints on starting is compared.

#[allow(dead_code, reason = "the suite `cli` uses the rest")]
#[path = "../cli/screen.rs"]
mod screen;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use screen::Screen;
use tempfile::TempDir;

use crate::page::{Block, Page};
use crate::support::{eventually, program};

macro_rules! sessions {
    ($($(#[$needs:meta])* $name:ident: $page:literal,)*) => {$(
        #[test]
        $(#[$needs])*
        fn $name() {
            follow($page);
        }
    )*};
}

sessions! {
    the_readme_prints_what_it_shows: "README.md",
    the_cli_guide_prints_what_it_shows: "docs/guides/cli-and-mcp.md",
    #[ignore = "needs git"] the_wrapping_guide_prints_what_it_shows: "docs/guides/wrap-a-program.md",
    #[ignore = "needs curl"] the_http_guide_prints_what_it_shows: "docs/guides/serve-over-http.md",
    the_editor_guide_prints_what_it_shows: "docs/guides/editor.md",
    the_cli_page_prints_what_it_shows: "docs/cli.md",
    the_serve_page_prints_what_it_shows: "docs/serve.md",
    the_params_page_prints_what_it_shows: "docs/params.md",
    the_config_page_prints_what_it_shows: "docs/config.md",
    the_config_params_page_prints_what_it_shows: "docs/config-params.md",
    the_config_results_page_prints_what_it_shows: "docs/config-results.md",
    the_filters_page_prints_what_it_shows: "docs/filters.md",
    the_imports_page_prints_what_it_shows: "docs/imports.md",
    the_protocol_page_prints_what_it_shows: "docs/protocol.md",
    the_errors_page_prints_what_it_shows: "docs/errors.md",
}

/// The port, the home and the folder of programs that the pages show.
const PORT: &str = "3000";
const HOME: &str = "/home/me";
const PROGRAMS: &str = "/home/me/.cargo/bin";

/// For each line of input, clears the screen and runs the file `$0` between two numbered marks.
const LOOP: &str = r#"while read -r step; do
    printf '\033[H\033[2J<%s>\n' "$step"; . "$0"; printf '</%s>' "$step"
done"#;

fn follow(name: &str) {
    let (mut shell, mut mistakes) = (Shell::start(), Vec::new());
    let compare = snapbox::Assert::new().normalize_paths(false);
    for block in Page::read(name).blocks {
        if block.language != "console" {
            shell.save(&block);
            continue;
        }
        for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
            let lines: Vec<_> = step.lines().collect();
            let last = lines.iter().position(|line| !line.ends_with('\\')).unwrap();
            let (command, shown) = (lines[..=last].join("\n"), lines[last + 1..].join("\n"));
            let printed = match command.strip_suffix('&') {
                Some(server) => shell.start_server(server),
                None => shell.run(&command, &shown),
            };
            let [printed, shown] = [printed, shown].map(|text| format!("{}\n", text.trim_end()));
            let outcome = compare.try_eq(Some(&command), printed.into(), shown.into());
            mistakes.extend(outcome.err().map(|difference| difference.to_string()));
        }
    }
    assert!(shell.steps > 0, "{name} has no commands");
    assert!(mistakes.is_empty(), "{name}:\n{}", mistakes.join("\n"));
}

struct Shell {
    screen: Screen,
    steps: usize,
    port: String,
    programs: [PathBuf; 2],
    home: PathBuf,
    scratch: TempDir,
}

impl Shell {
    fn start() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap().join("home");
        fs::create_dir(&home).unwrap();
        let folder = |name| program(name).parent().unwrap().canonicalize().unwrap();
        let programs = [folder("hello"), folder("wsp")];
        let inherited = std::env::var_os("PATH").unwrap();
        let path = programs.iter().cloned().chain(std::env::split_paths(&inherited));
        let mut shell = Command::new("env");
        shell.args(["-i", "TERM=xterm", &format!("HOME={}", home.display())]);
        shell.arg(format!("PATH={}", std::env::join_paths(path).unwrap().display()));
        shell.args(["sh", "-c", LOOP]).arg(scratch.path().join("step")).current_dir(&home);
        Self { screen: Screen::start(&shell), steps: 0, port: PORT.into(), programs, home, scratch }
    }

    fn save(&self, block: &Block) {
        let first = block.text.lines().next().unwrap_or_default();
        let comment = first.strip_prefix("# ").or(first.strip_prefix("// "));
        if let Some(name) = comment.filter(|name| name.contains('.') && !name.contains(' ')) {
            let file = File::options().create(true).append(true).open(self.home.join(name));
            file.unwrap().write_all(block.text.as_bytes()).unwrap();
        }
    }

    /// Returns what is on the screen when the command has ended.
    fn run(&mut self, command: &str, shown: &str) -> String {
        self.steps += 1;
        let (begin, end) = (format!("<{}>", self.steps), format!("</{}>", self.steps));
        fs::write(self.scratch.path().join("step"), command.replace(PORT, &self.port)).unwrap();
        self.screen.press(&format!("{}\n", self.steps));
        self.screen.shows(&begin);
        for line in shown.lines() {
            let after = |mark: &str| line.find(mark).map(|at| line.split_at(at + mark.len()));
            if let Some((prompt, answer)) = after("[y/N] ").or(after("]: ")) {
                // The home folder has another name on the real screen.
                self.screen.shows(prompt.rsplit(HOME).next().unwrap().trim_end());
                self.screen.press(&format!("{answer}\n"));
            }
        }
        self.screen.shows(&end);
        let text = self.screen.text();
        self.as_shown(text.split_once('\n').unwrap().1.split_once(&end).unwrap().0)
    }

    /// Returns what the server has printed once it listens. It ends when the terminal hangs up.
    fn start_server(&mut self, command: &str) -> String {
        let log = self.scratch.path().join(format!("{}.log", self.steps));
        let target = shlex::try_quote(log.to_str().unwrap()).unwrap();
        self.run(&format!("{} > {target} 2>&1 &", command.replace(PORT, "0")), "");
        let printed = || fs::read_to_string(&log).unwrap_or_default();
        let port = || Some(printed().split_once("127.0.0.1:")?.1.split_once(' ')?.0.to_owned());
        eventually(&format!("`{command}` listens"), || {
            port().is_some() && printed().ends_with('\n')
        });
        self.port = port().unwrap();
        self.as_shown(&printed())
    }

    fn as_shown(&self, printed: &str) -> String {
        let mut text = printed.replace(&format!(":{}", self.port), &format!(":{PORT}"));
        let [examples, bins] = &self.programs;
        for (real, shown) in [(examples, PROGRAMS), (bins, PROGRAMS), (&self.home, HOME)] {
            text = text.replace(Path::to_str(real).unwrap(), shown);
        }
        text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

//! `serve --mcp --install`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
#[cfg(unix)]
use std::{fs::Permissions, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Ran, command, file_of, run, write};
use crate::support::{assert_contains, program, real};

const CURSOR: &str = ".cursor/mcp.json";
const CONFIG: &str = "[handlers.hello]\ncommand = [\"echo\", \"hello\"]\n";

/// A home folder, which is also the working folder.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir(home.path(".cursor")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        real(&self.0).join(name).components().collect()
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = command(program, line);
        command.current_dir(&self.0).env("HOME", self.path(""));
        command.env("USERPROFILE", self.path("")).env("APPDATA", self.path(".config"));
        command.env_remove("XDG_CONFIG_HOME").env_remove("CLAUDE_CONFIG_DIR");
        command
    }

    fn run(&self, program: &str, line: &str) -> Ran {
        run(&mut self.command(program, line))
    }

    fn install_notes(&self) -> Ran {
        self.run("notes", "serve --mcp --install cursor")
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn dir_flag(&self, name: &str) -> String {
        format!("--dir={}", self.path(name).display())
    }
}

#[test]
fn each_client_gets_an_entry_in_its_own_place_and_format() {
    let settings =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    for (client, file, key) in [
        ("claude-code", ".claude.json".into(), "mcpServers"),
        ("claude-desktop", format!("{settings}/Claude/claude_desktop_config.json"), "mcpServers"),
        ("cursor", CURSOR.into(), "mcpServers"),
        ("vscode", format!("{settings}/Code/User/mcp.json"), "servers"),
    ] {
        let home = Home::new();
        let said = home.run("notes", &format!("serve --mcp --install {client}")).text();
        assert_contains(said, &format!("Added 'notes' in {}:", home.path(&file).display()));
        let args = json!([home.dir_flag("notes"), "serve", "--mcp"]);
        let mut entry = json!({ "command": real(program("notes")), "args": args });
        if client != "claude-desktop" {
            entry["type"] = "stdio".into();
        }
        assert_eq!(home.json(&file), json!({ key: { "notes": entry } }));
        #[cfg(unix)]
        assert_eq!(fs::metadata(home.path(&file)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let home = Home::new();
    let mut moved = home.command("notes", "serve --mcp --install claude-code");
    run(moved.env("CLAUDE_CONFIG_DIR", home.path("claude"))).text();
    assert!(home.json("claude/.claude.json")["mcpServers"]["notes"].is_object());
}

#[test]
fn the_entry_starts_the_same_server_from_another_folder() {
    let home = Home::new();
    fs::create_dir(home.path("my notes")).unwrap();
    write(&home.path("my notes"), "todo.md", "Buy milk");
    let line = "-vv serve --install cursor --only 'note/*' --read-only --mcp --limit nesting=50";
    run(home.command("notes", line).env("NOTES_DIR", "my notes")).text();
    let entry = &home.json(CURSOR)["mcpServers"]["notes"];
    let args: Vec<String> = serde_json::from_value(entry["args"].clone()).unwrap();
    assert_eq!(args[0], home.dir_flag("my notes"));
    assert_eq!(
        args[1..].join(" "),
        "--verbose --verbose --limit=nesting=50 serve --mcp --only=note/* --read-only"
    );

    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "uri": "notes://todo", "_meta": meta });
    let read = json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": params });
    let mut server = Command::new(entry["command"].as_str().unwrap());
    server.args(args).current_dir(home.path(".cursor")).stdin(file_of(format!("{read}\n")));
    assert_eq!(run(&mut server).json()["result"]["contents"][0]["text"], "Buy milk");
}

#[test]
fn each_config_gets_its_own_entry_and_an_absolute_path() {
    let home = Home::new();
    fs::create_dir(home.path("git")).unwrap();
    write(&home.path(""), "git/wsp.toml", CONFIG);
    write(&home.path(""), "greet.toml", CONFIG);
    write(&home.path(""), "named.toml", &format!("[server]\nname = \"my pictures\"\n{CONFIG}"));
    for (file, name) in
        [("git/wsp.toml", "wsp-git"), ("greet.toml", "wsp-greet"), ("named.toml", "my-pictures")]
    {
        home.run("wsp", &format!("--config {file} serve --mcp --install cursor")).text();
        let args = json!(["--config", home.path(file), "serve", "--mcp"]);
        assert_eq!(home.json(CURSOR)["mcpServers"][name]["args"], args);
    }
    assert_eq!(home.json(CURSOR)["mcpServers"].as_object().unwrap().len(), 3);
}

#[test]
fn the_rest_of_the_file_is_kept_byte_for_byte() {
    let home = Home::new();
    let head = "\u{feff}// Mine\r\n{\r\n\t\"size\": 1.50e3,\r\n\t\"mcpServers\": {\r\n\t\t/* old */ \"other\": { \"command\": \"\\u0078\" },";
    let tail = "\r\n\t}, // done\r\n}\r\n";
    fs::write(home.path(CURSOR), format!("{head}{tail}")).unwrap();
    home.install_notes().text();
    let text = home.text(CURSOR);
    let added = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)).expect(&text);
    assert!(added.starts_with("\r\n\t\t\"notes\": {"), "{added:?}");
    assert!(!added.replace("\r\n", "").contains('\n'), "{added:?}");

    assert_contains(home.install_notes().text(), "Updated 'notes'");
    assert_eq!(home.text(CURSOR), text);
}

#[test]
fn an_old_entry_keeps_its_variables_and_loses_its_address() {
    let home = Home::new();
    let old = json!({ "type": "http", "url": "http://localhost/mcp", "env": { "NOTES_KEY": "k" } });
    fs::write(home.path(CURSOR), json!({ "mcpServers": { "notes": old } }).to_string()).unwrap();
    home.install_notes().text();
    let entry = &home.json(CURSOR)["mcpServers"]["notes"];
    assert_eq!((&entry["type"], &entry["env"]), (&json!("stdio"), &old["env"]));
    assert_eq!(entry.get("url"), None);
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_permissions_stay() {
    let home = Home::new();
    crate::support::symlink("../dotfile.json", home.path(CURSOR)).unwrap();
    home.install_notes().text();
    fs::set_permissions(home.path("dotfile.json"), Permissions::from_mode(0o640)).unwrap();
    home.run("notes", "serve --mcp --search --install cursor").text();
    assert!(home.path(CURSOR).is_symlink());
    assert_contains(home.text("dotfile.json"), "--search");
    assert_eq!(fs::metadata(home.path(CURSOR)).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(home.path("dotfile.json"), Permissions::from_mode(0o440)).unwrap();
    assert_contains(home.install_notes().stderr, "it is read-only");
    assert_contains(home.text("dotfile.json"), "--search");
}

#[test]
fn a_broken_file_is_named_and_left_alone() {
    for (content, why) in [
        (&b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "on line"),
        (b"[]", "it is not a JSON object"),
        (b"{\"mcpServers\": []}", "'mcpServers' is not an object"),
        (b"\xff\xfe{\0}\0", "it is not in UTF-8"),
    ] {
        let home = Home::new();
        fs::write(home.path(CURSOR), content).unwrap();
        let ran = home.install_notes();
        assert_eq!(ran.status, 1);
        assert_contains(&ran.stderr, "mcp.json was left as it is");
        assert_contains(&ran.stderr, why);
        assert_eq!(fs::read(home.path(CURSOR)).unwrap(), content);
    }
}

#[test]
fn nothing_is_written_for_a_server_that_could_not_start() {
    let home = Home::new();
    write(&home.path(""), "bad.toml", "[handlers.hello]\ncomand = []\n");
    for (program, line, why) in [
        ("wsp", "--config bad.toml serve --mcp --install cursor", "comand"),
        ("notes", "serve --mcp --only nothing --install cursor", "matches no method"),
        ("notes", "--dir '${HOME}' serve --mcp --install cursor", "for a variable"),
        ("notes", "serve --install cursor", "--mcp"),
        ("notes", "serve --mcp --http 0 --install cursor", "--http"),
        ("notes", "serve --mcp --install emacs", "claude-desktop"),
    ] {
        let ran = home.run(program, line);
        assert_ne!(ran.status, 0, "{line}");
        assert_contains(ran.stderr, why);
        assert!(!home.path(CURSOR).exists(), "{line}");
    }
}

#[test]
fn a_secret_is_left_out_and_its_variable_is_named() {
    let home = Home::new();
    for flag in ["", "--token hunter2"] {
        let mut install =
            home.command("one_command", &format!("{flag} serve --mcp --install cursor"));
        let said = run(install.env("FIND_TOKEN", "hunter2")).text();
        assert_contains(
            &said,
            "--token is secret and was left out; have the client set FIND_TOKEN.",
        );
        assert!(!(said + &home.text(CURSOR)).contains("hunter2"));
    }
}

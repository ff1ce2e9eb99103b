//! What the test suites share: freshly built programs, pinned tools and patience.

// Each suite uses a different part.
#![allow(dead_code, unused_imports)]

#[path = "../../examples/support/install.rs"]
pub mod install;
pub mod signals;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
pub use system::*;

/// The checkout's top folder.
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Cargo, without the variables that it gives a test. Build scripts that watch those would run again.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    let is_for_tests =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_tests))
    {
        cargo.env_remove(name);
    }
    cargo
}

/// The path of the `wsp` binary or of an example, built from the current source.
pub fn program(name: &str) -> PathBuf {
    static BUILT: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
        let output = cargo()
            .args(["build", "--bins", "--examples", "--message-format=json-render-diagnostics"])
            .current_dir(ROOT)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        messages
            .filter_map(|message| {
                let message = message.unwrap();
                let name = message["target"]["name"].as_str()?;
                Some((name.into(), message["executable"].as_str()?.into()))
            })
            .collect()
    });
    if is_wine() {
        // Cargo is a Linux program there, so they must have been built already.
        let tests = std::env::current_exe().unwrap();
        let folder = tests.ancestors().nth(2).unwrap();
        let folder = if name == "wsp" { folder.into() } else { folder.join("examples") };
        return folder.join(name).with_extension("exe");
    }
    BUILT.get(name).unwrap_or_else(|| panic!("no program called {name}")).clone()
}

/// Waits until `condition` holds. The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether this runs under Wine, which `.ci/wine` says.
pub fn is_wine() -> bool {
    cfg!(windows) && std::env::var_os("WSP_TEST_WINE").is_some()
}

/// The words that run a line of Python, as `sh -c` would run a script. `script.py` says
/// what it can use.
pub fn python(script: &str) -> [String; 4] {
    [PYTHON, "-S", &format!("{ROOT}/tests/support/script.py"), script].map(String::from)
}

/// [`python`] for a config file's `command`, without the brackets. Braces are placeholders there.
pub fn python_toml(script: &str) -> String {
    python(script).map(|word| Value::from(word).to_string()).join(", ")
}

/// `toml`, in which a command may start with `SCRIPT` and then a script for [`python`].
pub fn with_scripts(toml: &str) -> String {
    toml.replace("[SCRIPT,", &format!("[{},", python_toml("").trim_end_matches(r#", """#)))
}

/// The params with which `lab`'s method `shell` runs a line of [`python`].
pub fn python_params(script: &str) -> Value {
    serde_json::json!({ "script": script, "with": python("")[..3] })
}

/// The one spelling of an existing path, as a program prints it.
pub fn real(path: impl AsRef<std::path::Path>) -> PathBuf {
    let real = path.as_ref().canonicalize().unwrap();
    real.to_str().and_then(|real| real.strip_prefix(r"\\?\")).map_or(real.clone(), Into::into)
}

/// Installs pinned npm packages, and returns the folder that holds their `node_modules`.
pub fn npm_packages(packages: &[&str]) -> PathBuf {
    let install = |folder: &std::path::Path| {
        install::run(Command::new("npm").args(["install", "--prefix"]).arg(folder).args(packages))
    };
    install::once(packages.join("+").replace(['@', '/'], "-").trim_start_matches('-'), install)
        .unwrap()
}

/// Installs a pinned package of conda-forge, and returns its `bin`.
pub fn conda_forge(package: &str) -> PathBuf {
    install::conda_forge(package).unwrap()
}

/// One key of an error's data.
#[track_caller]
pub fn field<'a>(error: &'a wsp_core::Error, key: &str) -> &'a Value {
    &error.data().unwrap_or_else(|| panic!("no data in {error:?}"))[key]
}

#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

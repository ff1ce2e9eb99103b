//! What the test suites share: freshly built programs, pinned tools and patience.

// Each suite uses a different part.
#![allow(dead_code)]

#[path = "../../examples/support/install.rs"]
pub mod install;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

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

/// Whether a process is running. A zombie is not.
pub fn is_running(pid: u32) -> bool {
    let output = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    output.stdout.trim_ascii().first().is_some_and(|&state| state != b'Z')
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

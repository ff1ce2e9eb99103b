//! A program of two crates that depend on `wsp-core` alone, without its default features.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::ROOT;

const LIBRARY: &str = r#"
//! Handlers that nothing names.

mod private {
    use wsp_core::{Context, Error, output, params, register};

    #[params]
    #[output]
    struct Word<'a> {
        #[param(default = "a", min = 1, pattern = "a")]
        text: std::borrow::Cow<'a, str>,
        #[param(default = 1, max = 5_000_000_000)]
        times: Option<u64>,
    }

    #[register]
    const fn in_library(word: Word<'_>) -> Word<'_> {
        word
    }

    #[register]
    async fn in_library_too(context: &Context) -> Result<(), Error> {
        context.call_async("in_binary", ()).await
    }
}
"#;

const BINARY: &str = r#"
//! Lists what is linked.

use library as _;

#[wsp_core::register]
const fn in_binary() {}

fn main() {
    wsp_core::call::<()>("in_library_too", ()).unwrap();
    for method in wsp_core::list_methods(None) {
        println!("{}", method.name);
    }
}
"#;

/// Writes the crates into a folder of their own, runs Cargo there and gives its stdout.
fn cargo(folder: &str, arguments: &[&str]) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    let manifest = |name: &str, rest: &str| {
        let core = format!(
            "wsp-core = {{ path = {:?}, default-features = false }}",
            format!("{ROOT}/wsp-core")
        );
        format!("[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n{core}\n{rest}")
    };
    for (path, text) in [
        (
            "Cargo.toml",
            manifest(
                "binary",
                "library.path = 'library'\n[workspace]\n[profile.dev]\ndebug = false",
            ),
        ),
        ("Cargo.lock", fs::read_to_string(format!("{ROOT}/Cargo.lock")).unwrap()),
        ("src/main.rs", BINARY.into()),
        ("library/Cargo.toml", manifest("library", "")),
        ("library/src/lib.rs", LIBRARY.into()),
    ] {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut command = Command::new(env!("CARGO"));
    let output = command
        .args(arguments)
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

const ALL: &str = "in_binary\nin_library\nin_library_too\n";

#[test]
fn handlers_of_every_crate_are_listed_and_pass_strict_lints() {
    assert_eq!(cargo("debug", &["run"]), ALL);
    let strict = [
        "-Dwarnings",
        "-Dclippy::pedantic",
        "-Dclippy::nursery",
        "-Dunused_qualifications",
        "-Funsafe_code",
    ];
    cargo("debug", &[&["clippy", "--workspace", "--"][..], &strict].concat());
    let crates = cargo("debug", &["tree", "--edges=normal", "--prefix=none"]);
    assert!(
        !crates
            .lines()
            .any(|line| ["toml", "jaq", "onig", "tokio"].iter().any(|name| line.starts_with(name)))
    );
}

#[test]
#[ignore = "makes two release builds"]
fn handlers_of_every_crate_survive_optimisation() {
    for lto in ["profile.release.lto=false", "profile.release.lto='fat'"] {
        assert_eq!(cargo("release", &["run", "--release", "--config", lto]), ALL);
    }
}

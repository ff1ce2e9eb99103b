//! The tool that `docs/guides/cli-and-mcp.md` builds.
//!
//! `cargo run --example memo -- help`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use wsp_core::{Context, Error, Registry, params, register};

#[params]
struct Save {
    /// The memo's name.
    #[param(positional, pattern = "^[a-z0-9]+$")]
    name: String,
    /// What it says.
    #[param(stdin, max = 500)]
    body: String,
}

/// Save a memo.
#[register]
fn save(params: Save, context: &Context) -> Result<(), Error> {
    let file = context.state::<Folder>()?.0.join(params.name);
    if file.exists() && !context.confirm("Replace the memo?")? {
        return Err(Error::new(409, "the old memo was kept"));
    }
    Ok(fs::write(file, params.body)?)
}

#[params]
struct Options {
    /// Where the memos are kept.
    #[param(env = "MEMO_DIR", default = "memos", value_name = "DIR")]
    dir: PathBuf,
}

struct Folder(PathBuf);

fn setup(options: Options, registry: Registry) -> anyhow::Result<Registry> {
    fs::create_dir_all(&options.dir)?;
    Ok(registry.with_state(Folder(options.dir)))
}

fn main() -> ExitCode {
    wsp_cli::Cli::new("memo", "1.0.0").description("Keep short memos.").setup(setup).run()
}

#[wsp_core::output]
struct Memo {
    name: String,
    body: String,
}

/// List the memos.
#[register(read_only)]
fn list(context: &Context) -> Result<Vec<Memo>, Error> {
    let mut memos = Vec::new();
    for entry in fs::read_dir(&context.state::<Folder>()?.0)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into();
        memos.push(Memo { name, body: fs::read_to_string(entry.path())?.trim().into() });
    }
    memos.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(memos)
}

#[test]
fn a_memo_is_kept_unless_its_replacement_is_confirmed() -> Result<(), Error> {
    use serde_json::json;
    use wsp_core::{Answer, TestCaller};

    let folder = tempfile::tempdir()?;
    let registry = Registry::linked()?.with_state(Folder(folder.path().into()));
    let caller = TestCaller::new(&registry).with_answers([Answer::confirm(false)]);

    caller.call::<()>("save", json!({ "name": "todo", "body": "old" }))?;
    let refused = caller.call::<()>("save", json!({ "name": "todo", "body": "new" }));

    assert_eq!(refused.unwrap_err().code(), 409);
    assert_eq!(fs::read_to_string(folder.path().join("todo"))?, "old");
    Ok(())
}

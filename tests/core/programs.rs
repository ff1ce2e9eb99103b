//! How a program is found, and what reaches it.

use wsp_core::{Command, Registry};

use crate::support::python;

fn command(argv: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Command {
    Registry::new().context().command(argv)
}

#[test]
fn arguments_arrive_intact() {
    let words = ["", " a b ", "\"", r#"\"x\\""#, r"end\", "%PATH% ^&|<>!", "*", "a\r\nb", "é 🦀"];
    let echo = python("import json; out(json.dumps(args))");
    let output = command([&echo[..], &words.map(String::from)].concat()).run().unwrap();
    assert_eq!(serde_json::from_str::<Vec<String>>(&output.stdout).unwrap(), words);
}

#[test]
fn a_variables_case_counts_except_on_windows() {
    let print = || command(["printenv", "WSP_WORD"]).env("WSP_WORD", "upper");
    let set = print().env("wsp_word", "lower").run().unwrap().stdout;
    assert_eq!(set, if cfg!(windows) { "lower\n" } else { "upper\n" });
    assert_eq!(print().env_remove("Wsp_Word").run().is_err(), cfg!(windows));
}

#[cfg(windows)]
mod windows {
    use super::{command, python};
    use crate::support::assert_contains;

    /// A folder with `show.cmd`, which passes its arguments on to be printed.
    fn batch_file() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let line = "@printf [%%s] %*\r\n";
        std::fs::write(folder.path().join("show.cmd"), line).unwrap();
        folder
    }

    #[test]
    fn a_batch_file_is_found_through_pathext() {
        let folder = batch_file();
        let output = command([folder.path().join("show"), "a b".into()]).run().unwrap();
        assert_eq!(output.stdout, "[a b]");
    }

    #[test]
    fn an_argument_that_a_batch_file_could_misread_is_refused() {
        let folder = batch_file();
        for name in ["show", "show.cmd", "SHOW.CMD"] {
            for word in ["%PATH%", "!PATH!", "a\" & echo b", "a\nb", "a\rb"] {
                let error = command([folder.path().join(name), word.into()]).run().unwrap_err();
                assert_contains(error.message(), "cannot be passed safely to a batch file");
            }
        }
    }

    #[test]
    fn a_child_with_no_variables_still_knows_where_the_system_is() {
        command(["printenv", "SystemRoot"]).env_clear().run().unwrap();
    }

    #[test]
    fn a_crash_is_a_status_and_not_a_signal() {
        let error = command(python("os._exit(-1073741819)")).run().unwrap_err();
        assert_contains(error.message(), "exited with status 0xC0000005");
    }
}

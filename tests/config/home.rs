//! `~` in what the author wrote, and nowhere else.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::{Folder, answer};

#[test]
fn a_tilde_in_the_file_is_the_home_folder_and_a_callers_is_text() {
    let folder = Folder::new();
    let script =
        folder.write("home/bin/show", "#!/bin/sh\nprintf '%s\\n' \"$(pwd -P)\" \"$V\" \"$@\"\n");
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    folder.write(
        "home/wsp.toml",
        "[handlers.it]
        command = ['~/bin/show', '~/{x}', '{x}', '~', 'a~/b', '~~/c']
        cwd = '~'
        env.V = '~/v'
        result = 'lines'
        [handlers.elsewhere]
        command = ['true']
        cwd = '{x}'
        result = 'none'",
    );
    let home = folder.path("home").display().to_string();
    let call = |method| {
        answer(folder.wsp().env("HOME", &home).args([
            "--config",
            "~/wsp.toml",
            method,
            "--x",
            "~/",
        ]))
    };
    assert_eq!(
        call("it").unwrap(),
        json!([home, format!("{home}/v"), format!("{home}/~/"), "~/", "~", "a~/b", "~/c"])
    );
    assert_eq!(crate::field(&call("elsewhere").unwrap_err(), "reason"), "spawn-failed");
}

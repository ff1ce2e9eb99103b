//! `~` in what the author wrote, and nowhere else.

use std::fs;

use serde_json::json;

use crate::{Folder, answer};

#[test]
fn a_tilde_in_the_file_is_the_home_folder_and_a_callers_is_text() {
    let folder = Folder::new();
    let name = format!("home/bin/printf{}", std::env::consts::EXE_SUFFIX);
    fs::create_dir_all(folder.path("home/bin")).unwrap();
    fs::copy(which::which("printf").unwrap(), folder.path(&name)).unwrap();
    folder.write(
        "home/wsp.toml",
        r"[handlers.it]
        command = ['~/bin/printf', '%s\n', '~/{x}', '{x}', '~', 'a~/b', '~~/c']
        result = 'lines'
        [handlers]
        folder = { command = ['pwd'], cwd = '~', result = 'text' }
        variable = { command = ['printenv', 'V'], env.V = '~/v', result = 'text' }
        [handlers.elsewhere]
        command = ['true']
        cwd = '{x}'
        result = 'none'",
    );
    let home = folder.path("home").display().to_string();
    let call = |method| {
        let given = if ["it", "elsewhere"].contains(&method) { r#"{"x":"~/"}"# } else { "{}" };
        answer(folder.wsp().envs([("HOME", &home), ("USERPROFILE", &home)]).args([
            "--config",
            "~/wsp.toml",
            method,
            "--params-json",
            given,
        ]))
    };
    assert_eq!(call("it").unwrap(), json!([format!("{home}/~/"), "~/", "~", "a~/b", "~/c"]));
    assert_eq!(call("folder").unwrap(), home);
    assert_eq!(call("variable").unwrap(), format!("{home}/v"));
    assert_eq!(crate::field(&call("elsewhere").unwrap_err(), "reason"), "spawn-failed");
}

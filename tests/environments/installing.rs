//! `sync`, `install` and `uninstall` through pip.

use serde_json::{Value, json};
use wsp_core::{Client, Progress};

use crate::sandbox::{Sandbox, break_interpreter, names_in, packages, prefix, refused, text};
use crate::wheels::wheel;

/// A project with a `.venv` that has no pip, and an index of these packages alone.
fn offline(names: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::adapter("venv");
    for name in names {
        wheel(&sandbox, name);
    }
    sandbox.set("PIP_NO_INDEX", "1");
    sandbox.set("PIP_FIND_LINKS", sandbox.root.join("wheels"));
    sandbox.venv(&sandbox.project.join(".venv"));
    sandbox
}

#[test]
fn install_needs_no_pip_adds_none_and_ignores_settings_that_lead_elsewhere() {
    let mut sandbox = offline(&["alpha"]);
    let elsewhere = sandbox.root.join("elsewhere");
    let settings =
        format!("[install]\nuser = true\ntarget = {0}\nprefix = {0}", elsewhere.display());
    sandbox.set("PIP_CONFIG_FILE", sandbox.write("pip.conf", &settings));
    sandbox.set("PIP_PREFIX", &elsewhere);
    sandbox.write("pip.py", "raise SystemExit('the project has no say')");
    let details = sandbox.call("install", json!({ "id": ".venv", "packages": ["alpha"] })).unwrap();
    assert_eq!(packages(&details), ["alpha"]);
    assert_eq!(names_in(&elsewhere), [""; 0]);
}

#[test]
fn a_failed_install_quotes_the_installer_and_a_broken_environment_is_refused() {
    let sandbox = offline(&[]);
    let request = json!({ "id": ".venv", "packages": ["absent"] });
    let error = refused(sandbox.call("install", request.clone()), -31004);
    assert!(text(&error["message"]).contains("absent"), "{error}");
    break_interpreter(&prefix(&sandbox.get(".venv").unwrap()));
    assert_eq!(
        refused(sandbox.call("install", request), -31004)["data"]["reason"],
        "broken-environment"
    );
}

#[test]
fn sync_follows_included_groups_and_names_one_that_is_missing() {
    let sandbox = offline(&["alpha", "beta", "gamma"]);
    let sync = |groups: Value| sandbox.call("sync", json!({ "id": ".venv", "groups": groups }));
    assert_eq!(packages(&sync(json!([])).unwrap()), [""; 0]);
    sandbox.write(
        "pyproject.toml",
        "[dependency-groups]
         My_Dev = ['alpha', { include-group = 'test' }]
         test = ['beta', { include-group = 'my-dev' }]
         docs = ['gamma']
         sly = ['--help']",
    );
    assert_eq!(packages(&sync(json!(["my-dev"])).unwrap()), ["alpha", "beta"]);
    assert!(text(&refused(sync(json!(["lint"])), -32602)["message"]).contains("'lint'"));
    refused(sync(json!(["sly"])), -31004);
}

#[test]
fn a_requirements_file_with_hashes_syncs_beside_the_projects_own_dependencies() {
    use sha2::{Digest, Sha256};
    let sandbox = offline(&["alpha", "beta"]);
    let digest = Sha256::digest(std::fs::read(wheel(&sandbox, "alpha")).unwrap());
    let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    sandbox.write("requirements.txt", &format!("alpha==1 --hash=sha256:{digest}"));
    sandbox.write(
        "pyproject.toml",
        "[project]\nname = 'a'\nversion = '1'\ndependencies = ['alpha', 'beta']",
    );
    assert_eq!(
        packages(&sandbox.call("sync", json!({ "id": ".venv" })).unwrap()),
        ["alpha", "beta"]
    );
}

#[test]
fn an_installers_output_reaches_a_client_as_progress() {
    let sandbox = offline(&["alpha"]);
    let mut server = sandbox.wsp();
    server.arg("serve");
    let client = Client::builder(server).progress(true).spawn().unwrap();
    let mut said = Vec::new();
    let call = client.start("environment/install", json!({ "id": ".venv", "packages": ["alpha"] }));
    let call = call.unwrap().on_progress(|progress| {
        if let Progress::Output { bytes, .. } = progress {
            said.extend_from_slice(bytes);
        }
    });
    call.wait::<Value>().unwrap();
    assert!(String::from_utf8(said).unwrap().contains("Successfully installed alpha"));
}

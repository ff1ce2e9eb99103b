//! Back ends in a user's own config, including ones that misbehave as no real tool will on demand.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, names_in, refused, terminate, text};
use crate::support::eventually;
use crate::tools::PYTHON;

pub const PLAIN_VENV: &str = r#"
[handlers."backend/list"]
steps = [{ call = "wsp/folders", with = { paths = ["{config_dir}/envs"] } }]
transform = ".[0].environments | map({id})"

[handlers."backend/locate"]
steps = [{ transform = "null" }]
template = "{config_dir}/envs/{id}"

[handlers."backend/create"]
params.python_version = { required = false }
steps = [
  { call = "wsp/python", with = { python_version = "{python_version}" }, as = "found" },
  { command = ["{found.path}", "-m", "venv", "--without-pip", "{prefix}"], result = "none" },
]
"#;

/// Lists the folders in `envs`, and cannot say where one would go.
pub const LIST: &str = r#"
[handlers."backend/list"]
command = ["sh", "-c", "ls envs 2>/dev/null || true"]
result = "lines"
transform = 'map({id: ., prefix: "envs/\(.)"})'
"#;

/// A back end whose create is a shell script, with the name in `$0`.
fn scripted(script: &str) -> Sandbox {
    let script = script.replace("VENV", "python3 -m venv --without-pip");
    Sandbox::config(&format!(
        "{LIST}[handlers.'backend/create']
         command = ['sh', '-c', {script:?}, '{{name}}']
         result = 'lines'
         transform = 'if . == [] then null else {{id: .[0]}} end'"
    ))
}

fn served(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.wsp().args(["help", "--format", "json"]).spawn().unwrap();
    let listing = crate::sandbox::outcome(help).unwrap();
    let methods = listing.get("methods").unwrap_or(&listing).as_array().unwrap();
    methods.iter().map(|method| text(&method["name"]).into()).collect()
}

#[test]
fn a_back_end_serves_the_same_methods_as_the_store_and_hides_its_own() {
    let methods = served(&Sandbox::config(PLAIN_VENV));
    assert_eq!(methods, served(&Sandbox::new()));
    assert!(wsp_core::environment::NAMES.iter().all(|name| methods.contains(&name.to_string())));
    assert!(!methods.iter().any(|name| name.starts_with("backend/") || name.starts_with("wsp/")));
}

#[test]
fn a_config_without_a_back_end_serves_only_its_own_entries() {
    assert_eq!(served(&Sandbox::config("[handlers.hello]\ncommand = ['echo', '1']")), ["hello"]);
}

#[test]
fn a_config_may_bind_one_of_the_five_itself() {
    let sandbox = Sandbox::config(&format!(
        "{PLAIN_VENV}[handlers.'environment/list']\ncommand = ['echo', '[]']"
    ));
    sandbox.create("one").unwrap();
    assert_eq!(sandbox.ids(), [""; 0]);
    assert_eq!(sandbox.get("one").unwrap()["python_version"], PYTHON.version);
}

#[test]
fn a_failed_create_removes_what_it_made_and_nothing_else() {
    let sandbox = scripted("mkdir envs/$0 envs/by-someone-else; echo no luck >&2; exit 1");
    sandbox.venv(&sandbox.project.join("envs/old"));
    let error = refused(sandbox.create("new"), -31004);
    assert!(error.to_string().contains("no luck"), "{error}");
    assert_eq!(names_in(&sandbox.project.join("envs")), ["by-someone-else", "old"]);
}

#[test]
fn a_tool_that_explains_its_failure_only_on_stdout_is_quoted() {
    let error = refused(scripted("echo no luck; exit 1").create("new"), -31004);
    assert_eq!(error["data"]["stdout"], "no luck\n");
}

#[test]
fn a_cancelled_create_removes_what_it_made() {
    let sandbox = scripted("VENV envs/$0; touch started; sleep 600");
    let mut create = sandbox.start("create", json!({ "name": "new" }));
    eventually("the tool is at work", || sandbox.project.join("started").exists());
    terminate(&create);
    assert!(!create.wait().unwrap().success());
    assert_eq!(names_in(&sandbox.project.join("envs")), [""; 0]);
}

#[test]
fn a_slow_clean_up_outlasts_the_signal_that_caused_it() {
    // Reading this marker holds the clean-up back, as a folder of many files would.
    let sandbox = scripted("mkdir -p envs/$0; mkfifo envs/$0/pyvenv.cfg; touch started; sleep 600");
    let mut create = sandbox.start("create", json!({ "name": "new" }));
    eventually("the tool is at work", || sandbox.project.join("started").exists());
    terminate(&create);
    let marker = fs::File::options().write(true).open(sandbox.project.join("envs/new/pyvenv.cfg"));
    std::thread::sleep(std::time::Duration::from_secs(1));
    drop(marker);
    assert!(!create.wait().unwrap().success());
    assert_eq!(names_in(&sandbox.project.join("envs")), [""; 0]);
}

#[test]
fn an_environment_of_another_version_is_refused_and_removed() {
    let sandbox = scripted("VENV envs/$0");
    let error = refused(sandbox.create_with("new", "3.99"), -31003);
    assert!(text(&error["message"]).contains(&PYTHON.version), "{error}");
    assert_eq!(names_in(&sandbox.project.join("envs")), [""; 0]);
}

#[test]
fn a_tool_that_reports_success_and_makes_nothing_is_not_believed() {
    assert_eq!(refused(scripted("true").create("new"), -31004)["data"]["reason"], "invalid-result");
}

#[test]
fn an_id_that_the_tool_chooses_is_returned_and_is_new_only_once() {
    let sandbox = scripted("test -d envs/chosen || VENV envs/chosen; echo chosen");
    assert_eq!(sandbox.create("wish").unwrap()["id"], "chosen");
    refused(sandbox.create_with("wish", "3.99"), -31002);
    assert_eq!(sandbox.ids(), ["chosen"]);
}

#[test]
fn clean_up_spares_a_folder_that_the_tool_did_not_list_before() {
    let sandbox = scripted("mkdir envs; mv unlisted envs/$0; exit 1");
    sandbox.write("unlisted/work.py", "");
    refused(sandbox.create("new"), -31004);
    assert!(sandbox.project.join("envs/new/work.py").exists());
}

#[test]
fn a_delete_that_leaves_the_environment_is_an_error() {
    let sandbox = Sandbox::config(&format!(
        "{LIST}[handlers.'backend/delete']\ncommand = ['true']\nresult = 'none'"
    ));
    sandbox.venv(&sandbox.project.join("envs/one"));
    assert_eq!(refused(sandbox.delete("one"), -31004)["data"]["reason"], "invalid-result");
    assert_eq!(refused(sandbox.create("two"), -31004)["data"]["reason"], "unsupported");
}

#[test]
fn delete_refuses_a_folder_that_is_more_than_an_environment() {
    let sandbox = Sandbox::config(LIST);
    sandbox.write("envs/conda-root/conda-meta/python-3.12.1-0.json", "{}");
    sandbox.write("envs/conda-root/envs/other/conda-meta/history", "");
    sandbox.venv(&sandbox.project.join("envs/project"));
    sandbox.write("envs/project/pyproject.toml", "");
    sandbox.venv(&sandbox.root.join("elsewhere"));
    std::os::unix::fs::symlink(sandbox.root.join("elsewhere"), sandbox.project.join("envs/link"))
        .unwrap();

    let ids = ["conda-root", "link", "project"];
    for id in ids {
        assert_eq!(refused(sandbox.delete(id), -31004)["data"]["reason"], "unsafe-to-delete");
    }
    assert_eq!(sandbox.ids(), ids);
}

#[test]
fn a_back_ends_own_execute_gets_the_requests_variables_folder_and_time_limit() {
    let sandbox = Sandbox::config(&format!(
        "{LIST}[handlers.'backend/execute']
         command = ['env', 'WRAPPED={{prefix}}', '{{argv}}']
         cwd = '{{cwd}}'
         result = 'exec'"
    ));
    let prefix = sandbox.project.join("envs/one");
    sandbox.venv(&prefix);
    let argv = ["sh", "-c", r#"echo "$WRAPPED,$VIRTUAL_ENV,$A,$PWD""#];
    let result = sandbox.call(
        "execute",
        json!({ "id": "one", "argv": argv, "env": { "A": "b" }, "cwd": sandbox.root }),
    );
    let expected = format!("{0},{0},b,{1}\n", prefix.display(), sandbox.root.display());
    assert_eq!(result.unwrap()["stdout"], expected);
    let slow =
        sandbox.call("execute", json!({ "id": "one", "argv": ["sleep", "20"], "timeout": 0.1 }));
    assert_eq!(refused(slow, -31004)["data"]["reason"], "timeout");
}

#[test]
fn the_version_is_the_interpreters_own_after_an_upgrade_in_place() {
    let sandbox = Sandbox::config(LIST);
    for (id, recorded) in [("minor", "3.1.4".into()), ("patch", format!("{}.999", PYTHON.minor))] {
        let prefix = sandbox.project.join("envs").join(id);
        sandbox.venv(&prefix);
        let config = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap();
        let stale = format!("\u{feff}version = {recorded}\r\n{config}");
        fs::write(prefix.join("pyvenv.cfg"), stale).unwrap();
    }
    let expected = [
        json!({ "id": "minor", "name": "minor", "python_version": "3.1.4", "broken": true }),
        json!({ "id": "patch", "name": "patch", "python_version": PYTHON.version }),
    ];
    assert_eq!(sandbox.summaries(), expected);
}

#[test]
fn packages_installed_the_old_ways_are_listed() {
    let sandbox = Sandbox::config(LIST);
    sandbox.venv(&sandbox.project.join("envs/one"));
    let site = format!("envs/one/lib/python{}/site-packages", PYTHON.minor);
    sandbox.write(&format!("{site}/a-1.egg-info"), "Name: a\nVersion: 1\n");
    sandbox.write(&format!("{site}/b-2.egg-info/PKG-INFO"), "Name: B\nVersion: 2\n");
    sandbox.write(&format!("{site}/c.egg-link"), &format!("{}\n.", sandbox.project.display()));
    sandbox.write("c.egg-info/PKG-INFO", "Name: c\nVersion: 3\n");
    sandbox.write(&format!("{site}/half_removed-4.dist-info/RECORD"), "");
    let expected =
        [("a", "1"), ("B", "2"), ("c", "3")].map(|(n, v)| json!({ "name": n, "version": v }));
    assert_eq!(sandbox.get("one").unwrap()["installed_packages"], json!(expected));
}

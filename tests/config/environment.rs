//! Entries for WSP's five methods, and for back ends.

use serde_json::json;
use wsp_core::code;

use crate::{Folder, assert_contains, field, registry};

const BASE: &str = r#"
    [handlers."environment/create"]
    command = ["test", "{name}", "=", "box"]

    [handlers."environment/create".template]
    id = "{name}"
    name = "{name}"
    python_version = "{python_version}"
    interpreter_path = "/boxes/{name}/python"
    installed_packages = []
    extra = {}

    [handlers."environment/delete"]
    command = ["true", "{id}"]
    template.id = "{id}"

    [handlers."environment/execute"]
    command = ["env", "--", "BOX={id}", "{argv}"]
"#;

#[test]
fn the_result_mode_defaults_by_method() {
    let registry = registry(BASE);
    let created = registry
        .dispatch("environment/create", json!({ "name": "box", "python_version": "3.10" }))
        .unwrap();
    assert_eq!(
        (&created["python_version"], &created["interpreter_path"]),
        (&json!("3.10"), &json!("/boxes/box/python"))
    );
    assert_eq!(
        registry.dispatch("environment/delete", json!({ "id": "box" })).unwrap(),
        json!({ "id": "box" })
    );
    let ran = registry.dispatch(
        "environment/execute",
        json!({ "id": "box", "argv": crate::support::python(r"out(env('BOX'), '\n'); sys.exit(4)") }),
    );
    assert_eq!(ran.unwrap(), json!({ "exit_code": 4, "stdout": "box\n", "stderr": "" }));
}

#[test]
fn wsps_checks_hold_and_a_used_optional_param_becomes_required() {
    let registry = registry(BASE);
    let violations = |params| {
        field(&registry.dispatch("environment/create", params).unwrap_err(), "violations").clone()
    };
    assert_eq!(
        violations(json!({ "name": "", "python_version": "3" })),
        json!(["name-length", "python-version-format"])
    );
    assert_eq!(violations(json!({ "name": "box" })), json!(["python-version-required"]));
    assert_eq!(
        violations(json!({ "name": "box", "python_version": null })),
        json!(["python-version-type"])
    );
}

#[test]
fn execute_honours_env_after_finding_the_program() {
    let params = json!({ "id": "a", "argv": [which::which("printenv").unwrap(), "PATH"], "env": { "PATH": "/nowhere" } });
    assert_eq!(
        registry(BASE).dispatch("environment/execute", params).unwrap()["stdout"],
        "/nowhere\n"
    );
}

#[test]
fn execute_honours_the_requests_timeout() {
    let config = "
        handlers.'environment/execute'.steps = [{ call = 'backend/execute', with = { id = '{id}', argv = '{argv}', timeout = '{timeout}' } }]
        handlers.'backend/execute'.steps = [{ command = ['sleep', '0.1'] }, { command = ['{argv}'] }]";
    for registry in [registry(BASE), registry(config)] {
        let error = registry.dispatch(
            "environment/execute",
            json!({ "id": "a", "argv": ["sleep", "600"], "timeout": 0.05 }),
        );
        let error = error.unwrap_err();
        assert_eq!(field(&error, "reason"), "timeout");
        assert!(!error.message().contains("step 1 (sleep"), "{error}");
    }
}

#[test]
fn execute_refuses_another_cwd_unless_the_entry_uses_it() {
    let folder = Folder::new();
    let elsewhere = json!({ "id": "a", "argv": ["pwd", "-P"], "cwd": folder.path("") });
    let error = registry(BASE).dispatch("environment/execute", elsewhere.clone()).unwrap_err();
    assert_eq!(field(&error, "violations"), &json!(["cwd-unsupported"]));
    assert!(
        registry(BASE)
            .dispatch("environment/execute", json!({ "id": "a", "argv": ["true"], "cwd": "." }))
            .is_ok()
    );

    let registry =
        registry("handlers.'environment/execute' = { command = ['{argv}'], cwd = '{cwd}' }");
    let pwd = |params| {
        registry.dispatch("environment/execute", params).unwrap()["stdout"]
            .as_str()
            .unwrap()
            .trim()
            .to_owned()
    };
    assert_eq!(folder.path(""), std::path::Path::new(&pwd(elsewhere)));
    assert_eq!(
        std::env::current_dir().unwrap(),
        std::path::Path::new(&pwd(json!({ "id": "a", "argv": ["pwd", "-P"] })))
    );
}

#[test]
fn execute_leaves_env_to_an_entry_that_uses_it() {
    let registry = registry(
        r#"
        [handlers."environment/execute"]
        steps = [
          { transform = '$params.env.A', as = "a" },
          { command = [SCRIPT, 'out(args[0], "/", env("A"), "\n")', "{a}"] },
        ]"#,
    );
    let ran = registry
        .dispatch("environment/execute", json!({ "id": "a", "argv": ["x"], "env": { "A": "1" } }));
    assert_eq!(ran.unwrap()["stdout"], "1/unset\n");
}

#[test]
fn execute_refuses_what_a_workflow_of_calls_would_drop() {
    let registry = registry(
        "
        handlers.inner = { command = ['true'], result = 'exec' }
        handlers.'environment/execute'.steps = [{ call = 'inner' }]",
    );
    let error = registry
        .dispatch("environment/execute", json!({ "id": "a", "argv": ["x"], "env": { "A": "1" } }));
    assert_eq!(field(&error.unwrap_err(), "violations"), &json!(["env-unsupported"]));
}

#[test]
fn a_built_result_must_have_wsps_shape() {
    for keys in [
        "command = ['echo', '[]']\ntransform = '[{id: 1}]'",
        "command = ['echo', 'a']\nresult = 'lines'\ntransform = '.'",
    ] {
        let registry = registry(&format!("[handlers.'environment/list']\n{keys}"));
        let error = registry.dispatch("environment/list", json!({})).unwrap_err();
        assert_eq!(
            (error.code(), field(&error, "reason")),
            (code::EXECUTION_FAILED, &json!("invalid-result"))
        );
    }
}

#[test]
fn a_tools_own_json_passes_with_a_warning() {
    let folder = Folder::new();
    folder.write("wsp.toml", r#"handlers."environment/list".command = ["echo", '{{"a":1}}']"#);
    let output = folder.wsp().args(["--config", "wsp.toml", "environment/list"]).output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stdout, b"{\"a\":1}\n");
    assert_contains(
        String::from_utf8(output.stderr).unwrap(),
        "give the entry at wsp.toml:1 a 'transform'",
    );
}

#[test]
fn not_found_carries_the_id() {
    let registry = registry(
        "handlers.'environment/get' = { command = ['false'], errors = [{ exit_code = 1, code = -31001 }] }",
    );
    let error = registry.dispatch("environment/get", json!({ "id": "box" })).unwrap_err();
    assert_eq!((error.code(), field(&error, "id")), (code::ENVIRONMENT_NOT_FOUND, &json!("box")));
}

#[test]
fn back_end_entries_are_internal_and_know_their_params() {
    let registry = registry("handlers.'backend/execute'.command = ['{prefix}/bin/run', '{argv}']");
    let method = registry.method("backend/execute").unwrap();
    assert!(method.is_internal());
    assert_eq!(method.input_schema()["required"], json!(["argv", "id", "prefix"]));
}

#[test]
fn a_partial_or_absent_result_is_completed_to_wsps_shape() {
    let details = |version| {
        json!({
            "id": "box", "name": "box", "python_version": version,
            "interpreter_path": "", "installed_packages": [], "extra": {},
        })
    };
    let (id, name) = (json!({ "id": "box" }), json!({ "name": "box" }));
    let versioned = json!({ "name": "box", "python_version": "3.12" });
    let request = json!({ "id": "box", "argv": ["x"] });
    let run = |stdout| json!({ "exit_code": 0, "stdout": stdout, "stderr": "" });
    let listed = json!([{ "id": "a", "name": "a", "python_version": "" }]);
    let short =
        "template = { id = '{name}', name = '{name}', python_version = '{python_version}' }";
    let optional = format!("{short}\nparams.python_version.required = false");
    for (verb, keys, params, expected) in [
        ("create", short, &versioned, details("3.12")),
        ("create", &optional, &name, details("")),
        ("create", "template = {}", &name, details("")),
        ("create", "result = 'none'", &versioned, details("3.12")),
        ("delete", "result = 'none'", &id, id.clone()),
        ("get", "result = 'none'", &id, details("")),
        ("get", "result = 'template'\ntemplate.python_version = '3.9'", &id, details("3.9")),
        ("list", "result = 'template'\ntemplate = [{ id = 'a' }]", &json!({}), listed),
        ("execute", "result = 'none'", &request, run("")),
        ("execute", "result = 'template'\ntemplate.stdout = '{id}'", &request, run("box")),
    ] {
        let method = format!("environment/{verb}");
        let registry = registry(&format!("[handlers.'{method}']\ncommand = ['true']\n{keys}"));
        assert_eq!(registry.dispatch(&method, params.clone()), Ok(expected), "{verb}: {keys}");
    }
}

#[test]
fn a_workflow_that_deletes_needs_no_template() {
    let registry = registry(
        "handlers.remove = { command = ['true'], result = 'none' }
        handlers.'environment/delete'.steps = [{ call = 'remove' }]",
    );
    assert_eq!(
        registry.dispatch("environment/delete", json!({ "id": "a" })),
        Ok(json!({ "id": "a" }))
    );
}

#[test]
fn a_result_that_cannot_have_wsps_shape_is_a_mistake_at_load() {
    for (verb, keys, message) in [
        ("create", "template.python_version = 3.12", "field 'python_version' must be a string"),
        ("create", "template.extra = '{name}'", "field 'extra' must be"),
        ("create", "template.installed_packages = [{ name = 'a' }]", "missing required field"),
        ("create", "template.pythonVersion = '3.12'", "did you mean 'python_version'?"),
        ("delete", "template = '{id}'", "WSP's shape"),
        ("delete", "result = 'exec'", "WSP's shape"),
        ("get", "result = 'text'", "WSP's shape"),
        ("list", "result = 'lines'", "WSP's shape"),
        ("list", "result = 'none'", "WSP's shape"),
        ("list", "result = 'template'\ntemplate = [{ name = 'a' }]", "missing required field"),
        ("execute", "result = 'text'", "WSP's shape"),
    ] {
        let toml = format!("[handlers.'environment/{verb}']\ncommand = ['true']\n{keys}");
        assert_contains(crate::report(&toml), message);
    }
}

#[test]
fn a_refused_create_carries_the_data_of_its_code() {
    let refuse = |code| {
        let keys = format!(
            "command = ['false'], template = {{}}, errors = [{{ exit_code = 1, code = {code} }}]"
        );
        let registry = registry(&format!("handlers.'environment/create' = {{ {keys} }}"));
        registry.dispatch("environment/create", json!({ "name": "box" })).unwrap_err()
    };
    let taken = refuse(code::NAME_IN_USE);
    assert_eq!(
        (field(&taken, "violations"), field(&taken, "name")),
        (&json!(["name-conflict"]), &json!("box"))
    );
    assert_eq!(
        field(&refuse(code::PYTHON_UNAVAILABLE), "violations"),
        &json!(["python-version-available"])
    );
}

#[test]
fn a_mention_in_a_message_does_not_take_over_the_requests_env() {
    let registry = registry(
        "[handlers.'environment/execute']
        command = ['{argv}']
        errors = [{ exit_code = 9, message = 'failed with {env}' }]",
    );
    let params = json!({ "id": "a", "argv": ["printenv", "A"], "env": { "A": "1" } });
    assert_eq!(registry.dispatch("environment/execute", params).unwrap()["stdout"], "1\n");
}

#[test]
fn a_back_end_entry_may_declare_more_params() {
    let registry = registry(
        "handlers.'backend/locate' = { params.root = {}, command = ['echo', '{root}/{id}'], result = 'text' }",
    );
    assert_eq!(
        registry.method("backend/locate").unwrap().input_schema()["required"],
        json!(["id", "root"])
    );
}

//! What the methods beyond WSP's five promise. Every call comes from outside the project.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox, outcome, packages, prefix, refused, terminate, text};
use crate::support::{eventually, is_running};
use crate::tools::PYTHON;

/// Where back ends rightly differ.
pub(super) struct Traits {
    pub(super) manager: &'static str,
    /// How the id of the project's default environment begins.
    pub(super) default: Option<&'static str>,
    pub(super) lock_file: Option<&'static str>,
    /// Whether `sync` takes `groups` and `extras`.
    pub(super) has_groups: bool,
    /// Whether it installs every group unasked.
    pub(super) installs_groups: bool,
    /// Whether a project has only one environment for one Python.
    pub(super) has_one: bool,
    /// Whether its environments have a Python of their own.
    pub(super) is_conda: bool,
}

impl Traits {
    pub(super) fn of(manager: &'static str, default: &'static str) -> Traits {
        let (installs_groups, has_one, is_conda) = Default::default();
        let default = Some(default);
        Traits {
            manager,
            default,
            lock_file: None,
            has_groups: true,
            installs_groups,
            has_one,
            is_conda,
        }
    }
}

struct Editor<'a> {
    sandbox: &'a Sandbox,
    traits: &'a Traits,
}

pub(super) fn conform(sandbox: &Sandbox, traits: &Traits) {
    let editor = Editor { sandbox, traits };
    let first = editor.creates_the_default();
    // Where there can be two, the work is done in the one that the tool would not choose.
    let second = (!traits.has_one).then(|| editor.creates_another());
    let target = second.as_ref().unwrap_or(&first);
    let id = text(&target["id"]);
    editor.syncs(id);
    editor.installs_and_uninstalls(id);
    editor.activates(id, target);
    editor.cancels_an_install(id);
    if second.is_some() {
        assert_eq!(editor.call("get", json!({ "id": first["id"] })).unwrap(), first);
        editor.call("delete", json!({ "id": id })).unwrap();
    }
    editor.call("delete", json!({ "id": first["id"] })).unwrap();
}

impl Editor<'_> {
    fn start(&self, method: &str, mut params: Value) -> std::process::Child {
        params["project"] = json!(self.sandbox.project);
        let mut wsp = self.sandbox.wsp();
        wsp.args([&format!("environment/{method}"), "--params-json", &params.to_string()]);
        wsp.current_dir(self.sandbox.root.join("home")).spawn().unwrap()
    }

    fn call(&self, method: &str, params: Value) -> Outcome {
        outcome(self.start(method, params))
    }

    fn declared(&self) -> Vec<Value> {
        self.call("list", json!({ "declared": true })).unwrap().as_array().unwrap().clone()
    }

    fn creates_the_default(&self) -> Value {
        let version = json!({ "python_version": PYTHON.minor });
        let Some(start) = self.traits.default else {
            refused(self.call("create", version), -32602);
            assert_eq!(self.declared(), [json!(null); 0]);
            let details = self.call("create", json!({ "name": "first" })).unwrap();
            assert_eq!(details["manager"], self.traits.manager);
            assert_eq!((&details["project"], &details["default"]), (&json!(null), &json!(false)));
            return details;
        };
        let before = self.declared();
        assert!(before.iter().all(|one| one["exists"] == false), "{before:?}");
        let promised = before.iter().find(|one| one["default"] == true).unwrap();
        assert!(text(&promised["id"]).starts_with(start), "{promised}");

        let details = self.call("create", version.clone()).unwrap();
        for key in ["id", "prefix", "interpreter_path", "default"] {
            assert_eq!(details[key], promised[key], "{key}");
        }
        assert_eq!(details["manager"], self.traits.manager);
        assert_eq!(details["project"], json!(self.sandbox.project));
        let exists = |one: &Value| one["exists"] == true && one["id"] == details["id"];
        assert!(self.declared().iter().any(exists));
        refused(self.call("create", version), -31002);
        details
    }

    fn creates_another(&self) -> Value {
        let request = json!({ "name": "one", "interpreter": PYTHON.path });
        if self.traits.is_conda {
            assert_eq!(
                refused(self.call("create", request), -31004)["data"]["reason"],
                "unsupported"
            );
            return self
                .call("create", json!({ "name": "one", "python_version": PYTHON.minor }))
                .unwrap();
        }
        let details = self.call("create", request).unwrap();
        assert_eq!(
            PathBuf::from(text(&details["interpreter_path"])).canonicalize().unwrap(),
            PYTHON.path
        );
        assert_eq!(details["default"], false);
        details
    }

    fn syncs(&self, id: &str) {
        let sync = |mut params: Value| {
            params["id"] = id.into();
            self.call("sync", params)
        };
        let has = |details: &Value| {
            ["iniconfig", "six", "mdurl"].map(|name| packages(details).contains(&name.into()))
        };
        assert_eq!(has(&sync(json!({})).unwrap()), [true, self.traits.installs_groups, false]);
        assert!(self.traits.lock_file.is_none_or(|file| self.sandbox.project.join(file).exists()));
        refused(sync(json!({ "groups": ["--help"] })), -32602);
        let all = sync(json!({ "groups": ["checks"], "extras": ["more"] }));
        if self.traits.has_groups {
            assert_eq!(has(&all.unwrap()), [true; 3]);
            sync(json!({ "groups": ["unknown"] })).unwrap_err();
        } else {
            assert_eq!(refused(all, -32602)["data"]["violations"].as_array().unwrap().len(), 2);
        }

        // What has gone missing comes back, and what the user has added stays.
        self.call("install", json!({ "id": id, "packages": ["colorama"] })).unwrap();
        let removed = self.call("uninstall", json!({ "id": id, "packages": ["iniconfig"] }));
        if self.traits.manager == "pixi" {
            assert_eq!(refused(removed, -31004)["data"]["reason"], "unsupported");
        } else {
            assert!(!has(&removed.unwrap())[0]);
        }
        let details = sync(json!({})).unwrap();
        assert!(has(&details)[0] && packages(&details).contains(&"colorama".into()), "{details}");
    }

    /// The files directly in the project, with their contents.
    fn project_files(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = fs::read_dir(&self.sandbox.project).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    fn installs_and_uninstalls(&self, id: &str) {
        let change = |method, packages: &[&str]| {
            self.call(method, json!({ "id": id, "packages": packages }))
        };
        let before = self.project_files();
        for method in ["install", "uninstall"] {
            for option in ["--help", "-r", " -x", ""] {
                refused(change(method, &[option]), -32602);
            }
        }
        let wheel = crate::wheels::wheel(self.sandbox, "local_thing");
        let installed =
            packages(&change("install", &["zipp>=3", wheel.to_str().unwrap()]).unwrap());
        assert!(installed.contains(&"zipp".into()) && installed.contains(&"local_thing".into()));
        let import = json!({ "id": id, "argv": ["python", "-c", "import local_thing, zipp"] });
        assert_eq!(self.call("execute", import).unwrap()["exit_code"], 0);

        let left = packages(&change("uninstall", &["Zipp", "local-thing"]).unwrap());
        assert!(
            !left.contains(&"zipp".into()) && !left.contains(&"local_thing".into()),
            "{left:?}"
        );
        assert_eq!(self.project_files(), before);
    }

    /// A process that applies the activation has the variables of one that `execute` starts.
    fn activates(&self, id: &str, details: &Value) {
        let show = "import json, os, sys; print(json.dumps([sys.prefix, dict(os.environ)]))";
        let executed =
            self.call("execute", json!({ "id": id, "argv": ["python", "-c", show] })).unwrap();
        let mut executed: Value = serde_json::from_str(text(&executed["stdout"])).unwrap();
        if details["default"] == true {
            for name in [
                "PDM_PYTHON",
                "POETRY_VIRTUALENVS_PATH",
                "UV_PROJECT_ENVIRONMENT",
                "WSP_SAVED_VARIABLES",
            ] {
                executed[1].as_object_mut().unwrap().remove(name).unwrap();
            }
        }
        assert_eq!(executed[0], json!(prefix(details)));

        let activation = self.call("activation", json!({ "id": id })).unwrap();
        assert_eq!(activation["path_prepend"][0], json!(prefix(details).join("bin")));
        let mut python = self.sandbox.command(text(&details["interpreter_path"]));
        for name in activation["unset"].as_array().unwrap() {
            python.env_remove(text(name));
        }
        python.envs(
            activation["set"].as_object().unwrap().iter().map(|(name, value)| (name, text(value))),
        );
        let path =
            python.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
        let front = activation["path_prepend"].as_array().unwrap().iter().map(|it| text(it).into());
        python.env("PATH", env::join_paths(front.chain(env::split_paths(&path))).unwrap());
        let activated = python.args(["-c", show]).output().unwrap().stdout;
        assert_eq!(serde_json::from_slice::<Value>(&activated).unwrap(), executed);
    }

    fn cancels_an_install(&self, id: &str) {
        let (source, started) = crate::wheels::endless_build(self.sandbox);
        let mut install = self.start("install", json!({ "id": id, "packages": [source] }));
        let pid = || fs::read_to_string(&started).ok()?.parse().ok();
        eventually("the build has begun", || pid().is_some());
        terminate(&install);
        assert!(!install.wait().unwrap().success());
        eventually("the build has stopped", || !is_running(pid().unwrap()));
    }
}

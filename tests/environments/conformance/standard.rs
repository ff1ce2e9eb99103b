//! What WSP's five methods promise.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, break_interpreter, outcome, prefix, refused, terminate, text};
use crate::support::{self, eventually};
use crate::tools::PYTHON;

/// An environment under test.
struct Subject<'a> {
    sandbox: &'a Sandbox,
    id: String,
    prefix: PathBuf,
    details: Value,
}

/// `variables` are those that the tool would set in the environment called `one`.
pub(super) fn conform(sandbox: &Sandbox, variables: &[(&str, &str)]) {
    assert_eq!(sandbox.ids(), [""; 0]);
    is_not_found(sandbox, "one");
    let error = refused(sandbox.create_with("one", "3.99"), -31003);
    assert_eq!(error["data"]["violations"], json!(["python-version-available"]));
    refused(sandbox.create_with("one", "03.12"), -32602);
    for name in ["..", "a/b", "-x"] {
        refused(sandbox.create(name), -32602);
    }
    assert_eq!(sandbox.ids(), [""; 0]);

    let one = Subject::win_a_race(sandbox);
    one.is_described_truthfully();
    one.survives_a_duplicate();
    one.runs_commands_exactly();
    one.runs_commands_with(variables);
    for id in ["..", "a/b", "-x", "system", "base", one.prefix.to_str().unwrap()] {
        refused(sandbox.delete(id), -31001);
    }
    refused(sandbox.execute("system", &["true"]), -31001);
    one.is_deleted_alone_once_idle();
    one.leaves_a_place_that_create_respects();
    one.is_cleaned_up_after_a_cancel();

    let again = sandbox.create_with("one", &PYTHON.minor).unwrap();
    assert_eq!(prefix(&again), one.prefix);
    one.can_be_deleted_when_broken();
}

fn is_not_found(sandbox: &Sandbox, id: &str) {
    for outcome in [sandbox.get(id), sandbox.delete(id), sandbox.execute(id, &["true"])] {
        assert_eq!(refused(outcome, -31001)["data"]["id"], id);
    }
}

impl<'a> Subject<'a> {
    fn request() -> Value {
        json!({ "name": "one", "python_version": PYTHON.minor })
    }

    fn win_a_race(sandbox: &'a Sandbox) -> Self {
        let racers = [(); 2].map(|()| sandbox.start("create", Self::request()));
        let mut outcomes = racers.map(outcome);
        outcomes.sort_by_key(Result::is_err);
        let [winner, loser] = outcomes;
        let details = winner.unwrap();
        let data = &refused(loser, -31002)["data"];
        assert_eq!(
            (&data["violations"], &data["name"]),
            (&json!(["name-conflict"]), &json!("one"))
        );
        Subject { sandbox, id: text(&details["id"]).into(), prefix: prefix(&details), details }
    }

    fn python(&self, code: &str) -> String {
        self.sandbox.output(&self.id, &["python", "-c", code])
    }

    fn summary(&self) -> Value {
        let mut summary = self.details.clone();
        summary
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "installed_packages" && key != "extra");
        summary
    }

    fn is_described_truthfully(&self) {
        let truth = self.python(
            "import importlib.metadata as m, json, sys, sysconfig
site = sysconfig.get_path('purelib')
packages = [{'name': d.metadata['Name'], 'version': d.version} for d in m.distributions(path=[site])]
packages.sort(key=lambda package: package['name'].lower())
print(json.dumps(['%d.%d.%d' % sys.version_info[:3], sys.executable, packages, site]))",
        );
        let [version, interpreter, packages, site]: [Value; 4] =
            serde_json::from_str(&truth).unwrap();
        assert!(text(&version).starts_with(&format!("{}.", PYTHON.minor)));
        let mut expected = json!({
            "id": self.id, "name": self.id, "python_version": version,
            "interpreter_path": interpreter, "installed_packages": packages, "extra": {},
        });
        expected["prefix"] = json!(self.prefix);
        // `workspace` pins these for each back end.
        for key in ["manager", "project", "default"] {
            expected[key] = self.details.get(key).unwrap().clone();
        }
        assert_eq!(self.details, expected);
        assert_eq!(self.sandbox.list(), [self.summary()]);

        let added = PathBuf::from(text(&site)).join("zope_thing-2.0.dist-info");
        fs::create_dir(&added).unwrap();
        fs::write(added.join("METADATA"), "Name: Zope.Thing\r\nVersion: 2.0\r\n").unwrap();
        let packages = expected["installed_packages"].as_array_mut().unwrap();
        packages.push(json!({ "name": "Zope.Thing", "version": "2.0" }));
        assert_eq!(self.sandbox.get(&self.id).unwrap(), expected);
    }

    fn survives_a_duplicate(&self) {
        let mark = self.prefix.join("mark");
        fs::write(&mark, "").unwrap();
        refused(self.sandbox.call("create", Self::request()), -31002);
        let error = refused(self.sandbox.delete(&self.id), -31004);
        assert_eq!(error["data"]["paths"], json!(["mark"]));
        fs::remove_file(mark).unwrap();
    }

    fn runs_commands_exactly(&self) {
        let words = ["", "a b", "{root}", "{1:2}", "$HOME", "'\"\\", "-e", "--", "*", "a;b", "é\n"];
        let echo = "import json, sys; print(json.dumps(sys.argv[1:]), end=''); sys.stderr.write('!'); sys.exit(3)";
        let result = self
            .sandbox
            .execute(&self.id, &[&["python", "-c", echo], &words[..]].concat())
            .unwrap();
        assert_eq!(serde_json::from_str::<Value>(text(&result["stdout"])).unwrap(), json!(words));
        assert_eq!((&result["exit_code"], &result["stderr"]), (&json!(3), &json!("!")));

        let killed = self.sandbox.execute(&self.id, &["sh", "-c", "kill -9 $$"]).unwrap();
        assert_eq!(killed, json!({ "exit_code": -9, "stdout": "", "stderr": "" }));
        let missing = refused(self.sandbox.execute(&self.id, &["no-such-program"]), -31004);
        assert_eq!(missing["data"]["reason"], "spawn-failed");
        let slow = json!({ "id": self.id, "argv": ["sleep", "600"], "timeout": 0.1 });
        assert_eq!(
            refused(self.sandbox.call("execute", slow), -31004)["data"]["reason"],
            "timeout"
        );
    }

    fn runs_commands_with(&self, variables: &[(&str, &str)]) {
        // Each of these would send a tool to another project, or break it.
        let elsewhere = self.sandbox.root.join("another project");
        fs::create_dir(&elsewhere).unwrap();
        fs::write(elsewhere.join("pyproject.toml"), "not TOML").unwrap();
        let env = json!({ "HOME": elsewhere, "MAMBA_ROOT_PREFIX": elsewhere, "HATCH_PROJECT": "x", "A": "b=c" });

        let show = "import json, os; print(json.dumps([os.getcwd(), dict(os.environ)]))";
        let params =
            json!({ "id": self.id, "argv": ["python", "-c", show], "cwd": elsewhere, "env": env });
        let result = self.sandbox.call("execute", params).unwrap();
        let [cwd, seen]: [Value; 2] = serde_json::from_str(text(&result["stdout"])).unwrap();
        assert_eq!(cwd, json!(elsewhere));
        assert_eq!(seen["VIRTUAL_ENV"], json!(self.prefix));
        assert!(text(&seen["PATH"]).starts_with(&format!("{}/bin:", self.prefix.display())));
        for (name, value) in env.as_object().unwrap() {
            assert_eq!(seen[name], *value, "{name}");
        }
        for (name, value) in variables {
            assert_eq!(seen[name], *value, "{name}");
        }
    }

    fn is_deleted_alone_once_idle(&self) {
        let sandbox = self.sandbox;
        let wsp = support::program("wsp");
        let mut from_inside = vec![wsp.to_str().unwrap()];
        from_inside.extend(sandbox.source.iter().map(String::as_str));
        from_inside.extend(["environment/delete", "--id", &self.id]);
        let result = sandbox.execute(&self.id, &from_inside).unwrap();
        assert!(text(&result["stderr"]).contains("environment-in-use"), "{result}");

        // Poetry has one environment for each version of Python, so no room for this one.
        let neighbour = sandbox.create_with("two", &PYTHON.minor);
        let others = if self.id == "one" {
            neighbour.unwrap();
            assert_eq!(sandbox.ids(), ["one", "two"]);
            vec!["two"]
        } else {
            refused(neighbour, -31002);
            vec![]
        };
        let outside = sandbox.write("data/precious", "");
        symlink(outside.parent().unwrap(), self.prefix.join("link")).unwrap();

        assert_eq!(sandbox.delete(&self.id).unwrap(), json!({ "id": self.id }));
        assert!(!self.prefix.exists() && outside.exists());
        assert_eq!(sandbox.ids(), others);
        for other in others {
            assert_eq!(sandbox.output(other, &["python", "-c", "print(1)"]), "1");
            sandbox.delete(other).unwrap();
        }
    }

    fn leaves_a_place_that_create_respects(&self) {
        fs::create_dir_all(&self.prefix).unwrap();
        fs::write(self.prefix.join("notes"), "mine").unwrap();
        refused(self.sandbox.call("create", Self::request()), -31002);
        refused(self.sandbox.delete(&self.id), -31001);
        assert_eq!(crate::sandbox::names_in(&self.prefix), ["notes"]);
        fs::remove_dir_all(&self.prefix).unwrap();
    }

    fn is_cleaned_up_after_a_cancel(&self) {
        let mut create = self.sandbox.start("create", Self::request());
        // A quick tool may be done before the signal arrives. `custom` pins the slow case.
        eventually("the create has begun", || {
            self.prefix.exists() || create.try_wait().unwrap().is_some()
        });
        if create.try_wait().unwrap().is_none() {
            terminate(&create);
        }
        if create.wait_with_output().unwrap().stdout.is_empty() {
            assert!(!self.prefix.exists());
        } else {
            self.sandbox.delete(&self.id).unwrap();
        }
    }

    fn can_be_deleted_when_broken(&self) {
        break_interpreter(&self.prefix);
        let mut summary = self.summary();
        summary["broken"] = true.into();
        assert_eq!(self.sandbox.list(), [summary]);
        assert_eq!(self.sandbox.get(&self.id).unwrap()["extra"]["broken"], true);
        let error = refused(self.sandbox.execute(&self.id, &["python3", "-V"]), -31004);
        assert_eq!(error["data"]["reason"], "broken-environment");
        self.sandbox.delete(&self.id).unwrap();
        assert!(!self.prefix.exists());
        assert_eq!(self.sandbox.ids(), [""; 0]);
    }
}

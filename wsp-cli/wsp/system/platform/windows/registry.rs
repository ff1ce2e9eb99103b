//! What the registry knows.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

/// Those of PEP 514: the user's and then the machine's, each company's newest first.
pub(crate) fn registered_pythons() -> Vec<PathBuf> {
    let roots = [
        CURRENT_USER.open(r"Software\Python"),
        LOCAL_MACHINE.open(r"Software\Python"),
        LOCAL_MACHINE.open(r"Software\WOW6432Node\Python"),
    ];
    let companies = roots.iter().flatten().flat_map(children);
    let companies = companies.filter(|(name, _)| name != "PyLauncher");
    let mut found = Vec::new();
    for (_, company) in companies {
        let mut tags = children(&company);
        tags.sort_by_cached_key(|(tag, _)| {
            let numbers = tag.split(['.', '-']).map_while(|part| part.parse().ok()).take(2);
            Reverse(numbers.collect::<Vec<u32>>())
        });
        found.extend(tags.iter().filter_map(|(_, tag)| folder(tag)));
    }
    found
}

fn children(key: &Key) -> Vec<(String, Key)> {
    let names = key.keys().into_iter().flatten();
    names.filter_map(|name| key.open(&name).ok().map(|child| (name, child))).collect()
}

fn folder(tag: &Key) -> Option<PathBuf> {
    let key = tag.open("InstallPath").ok()?;
    let path = |name| key.get_string(name).ok().map(PathBuf::from).filter(|it| it.is_absolute());
    path("ExecutablePath").and_then(|program| Some(program.parent()?.into())).or_else(|| path(""))
}

/// Windows has no such text of its own, but it keeps a volatile key only until the user signs out.
pub(crate) fn boot_id() -> Option<String> {
    let key = CURRENT_USER.options().read().write().create().volatile().open(r"Software\wsp-boot");
    let key = key.ok()?;
    if key.get_string("id").is_err() {
        key.set_string("id", UNIX_EPOCH.elapsed().ok()?.as_nanos().to_string()).ok()?;
    }
    key.get_string("id").ok()
}

//! Help, OpenRPC and MCP describe the same params.

use std::collections::BTreeMap;

use serde_json::json;

use crate::harness::{Tool, entries, items};

#[test]
fn help_openrpc_and_mcp_agree_on_the_params_and_which_are_required() {
    let tool = Tool::shapes();
    let document = tool.help("openrpc");
    for method in items(&document["methods"]) {
        let name = method["name"].as_str().unwrap();
        if !name.starts_with("shape_") && name != "hand_written" {
            continue;
        }
        let openrpc: BTreeMap<_, _> = (items(&method["params"]).iter())
            .map(|param| (param["name"].as_str().unwrap(), param["required"] == true))
            .collect();
        assert!(!openrpc.is_empty());

        let input = tool.input(name);
        let is_required = |name| items(&input["required"]).contains(&json!(name));
        let mcp = entries(&input["properties"]).map(|(name, _)| (&**name, is_required(name)));
        assert_eq!(mcp.collect::<BTreeMap<_, _>>(), openrpc, "{name}");

        let page = tool.run(&["help", name, "--format", "markdown"], "");
        let flags = page.lines().filter_map(|line| line.strip_prefix("- `--")).map(|row| {
            let flag = row.trim_start_matches("[no-]").split([' ', '`']).next().unwrap();
            (flag, row.contains("(required") || row.contains("; required"))
        });
        assert_eq!(flags.collect::<BTreeMap<_, _>>(), openrpc, "{page}");
    }
}

#[test]
fn openrpcs_references_lead_somewhere() {
    let document = Tool::shapes().help("openrpc");
    let text = document.to_string();
    let targets: Vec<_> = text.split(r##""$ref":"#"##).skip(1).collect();
    assert!(!targets.is_empty());
    for target in targets {
        let pointer = target.split('"').next().unwrap().replace("%20", " ");
        assert!(document.pointer(&pointer).is_some(), "{pointer}");
    }
}

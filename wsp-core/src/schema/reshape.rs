//! Published schemas, reshaped for documents that cannot hold them as they are.

use std::collections::BTreeMap;

use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

/// Calls `change` on each subschema of `schema`, innermost first, and then on `schema`.
pub(crate) fn each_schema(schema: &mut Value, change: &mut dyn FnMut(&mut Schema)) {
    fn visit(schema: &mut Schema, change: &mut dyn FnMut(&mut Schema)) {
        transform_subschemas(&mut |inner: &mut Schema| visit(inner, change), schema);
        // schemars writes this keyword but does not look inside it.
        if let Some(Ok(inner)) = schema.get_mut("unevaluatedProperties").map(TryInto::try_into) {
            visit(inner, change);
        }
        change(schema);
    }

    if let Ok(schema) = schema.try_into() {
        visit(schema, change);
    }
}

/// Mends the references of a schema that moves to `pointer`, and says whether it has any.
pub(crate) fn rebase(schema: &mut Value, pointer: &str) -> bool {
    let mut found = false;
    each_schema(schema, &mut |schema| {
        if let Some(Value::String(reference)) = schema.get_mut("$ref") {
            *reference = reference.replacen('#', &format!("#{pointer}"), 1);
            found = true;
        }
    });
    found
}

/// Each key that an object may have, in any of its forms: its schema, and whether all require it.
pub(crate) fn members(schema: &Value) -> BTreeMap<String, (Value, bool)> {
    let list = |keyword: &str| schema[keyword].as_array().map_or(&[][..], Vec::as_slice);
    let is_required = |name: &str| list("required").iter().any(|required| required == name);
    let own = schema["properties"].as_object().into_iter().flatten();
    let mut all: BTreeMap<_, _> =
        own.map(|(name, of)| (name.clone(), (of.clone(), is_required(name)))).collect();
    all.extend(list("allOf").iter().flat_map(members));
    for union in ["oneOf", "anyOf"].map(list) {
        let mut forms: BTreeMap<String, (Vec<Value>, usize)> = BTreeMap::new();
        for (name, (form, required)) in union.iter().flat_map(members) {
            let (known, required_by) = forms.entry(name).or_default();
            *required_by += usize::from(required);
            if !known.contains(&form) {
                known.push(form);
            }
        }
        for (name, (mut known, required_by)) in forms {
            let schema = if known.len() == 1 { known.remove(0) } else { json!({ "anyOf": known }) };
            all.entry(name).or_insert((schema, required_by == union.len()));
        }
    }
    all
}

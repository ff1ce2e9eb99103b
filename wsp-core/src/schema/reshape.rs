//! Published schemas, reshaped for documents that cannot hold them as they are.

use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::Value;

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
            // A reference to an `$anchor` holds wherever that is.
            if *reference == "#" || reference.starts_with("#/") {
                reference.insert_str(1, pointer);
            }
            found = true;
        }
    });
    found
}

//! A schema as a form for a person, in the shapes that MCP's elicitation allows.

use serde_json::{Map, Value, json};

use crate::schema::options::ORDER;
use crate::schema::view::{Choice, Field, JsonType, SchemaView};

/// The form for an object's schema, or why it cannot be one.
pub(crate) fn form(schema: &Value) -> Result<Value, String> {
    let view = SchemaView::new(schema);
    let is_struct = view.only_type() == Some(JsonType::Object) && view.variants().is_empty();
    if !is_struct || view.keyword("additionalProperties").is_some_and(|rest| rest != false) {
        return Err("a form is a struct with named fields, and no flattened enum or map".into());
    }
    let fields = view.fields();
    let mut properties = Map::new();
    for field in &fields {
        properties.insert(field.name.into(), input(field)?);
    }
    let required: Vec<_> = fields.iter().filter(|f| f.is_required).map(|f| f.name).collect();
    let mut form = json!({ "type": "object", "properties": properties, "required": required });
    if let Some(order) = schema.get(ORDER) {
        form[ORDER] = order.clone();
    }
    Ok(form)
}

fn input(field: &Field<'_>) -> Result<Value, String> {
    let (name, view) = (field.name, &field.schema);
    if field.options.secret {
        return Err(format!("'{name}' is a secret, which a form may not ask for; use `env`"));
    }
    let is_choice =
        |view: &SchemaView<'_>| view.is_enum() && view.only_type() == Some(JsonType::String);
    let (mut input, keywords): (_, &[_]) = match (view.only_type(), view.items()) {
        _ if is_choice(view) => (choices(view, "oneOf"), &[]),
        (Some(JsonType::String), _) => (json!({}), &["minLength", "maxLength"]),
        (Some(JsonType::Boolean), _) => (json!({}), &[]),
        (Some(JsonType::Integer | JsonType::Number), _) => {
            let bounds = ["minimum", "maximum"].into_iter().zip(view.bounds());
            let bounds = bounds.filter_map(|(keyword, bound)| Some((keyword, bound?.clone())));
            (bounds.collect(), &[])
        }
        (_, Some(items)) if is_choice(&items) => {
            (json!({ "items": choices(&items, "anyOf") }), &["minItems", "maxItems"])
        }
        _ => {
            return Err(format!(
                "'{name}' must be a string, a number, a bool, a plain enum or a list of a plain enum"
            ));
        }
    };
    input["type"] = view.only_type().map(JsonType::name).into();
    for &keyword in keywords.iter().chain(&["title", "default"]) {
        if let Some(value) = view.keyword(keyword).filter(|value| !value.is_null()) {
            input[keyword] = value.clone();
        }
    }
    if let Some(format @ ("email" | "uri" | "date" | "date-time")) =
        view.keyword("format").and_then(Value::as_str)
    {
        input["format"] = format.into();
    }
    if !view.description().is_empty() {
        input["description"] = view.description().into();
    }
    Ok(input)
}

/// A plain `enum`, or a `union` of titled choices if any variant has a doc comment.
fn choices(view: &SchemaView<'_>, union: &str) -> Value {
    let choices = view.choices();
    if choices.iter().all(|choice| choice.description.is_empty()) {
        let values: Vec<_> = choices.iter().map(|choice| choice.value).collect();
        return json!({ "type": "string", "enum": values });
    }
    let titled = |choice: &Choice<'_>| {
        let title = choice.description.lines().next().or(choice.value.as_str());
        json!({ "const": choice.value, "title": title })
    };
    json!({ union: choices.iter().map(titled).collect::<Vec<_>>() })
}

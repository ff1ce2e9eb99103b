//! A tool's `inputSchema`, written afresh in the few keywords that every model accepts.

use serde_json::{Value, json};

use super::names::{RenamedParams, is_valid_key};
use super::{notes, pattern};
use crate::schema::options::{MCP_HEADER, remove_annotations};
use crate::schema::view::{Field, JsonType, SchemaView};

// OpenAI's limits on a strict schema, which are the tightest.
const MAX_DEPTH: usize = 10;
const MAX_ENUM_VALUES: usize = 250;
const MAX_ENUM_VALUES_IN_ALL: usize = 1000;
/// Past this, a schema is written again with one level less.
const MAX_SCHEMAS: usize = 1000;
/// How often a recursive type is spelled out, one inside the other.
const MAX_REPEATS: usize = 2;
/// JavaScript rounds a larger integer.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// A tool's `inputSchema`.
pub(crate) fn input(schema: Value) -> Value {
    if is_verbatim(&schema) {
        return verbatim(&schema);
    }
    let params = SchemaView::new(&schema);
    let mut writer = Writer::new(MAX_DEPTH);
    loop {
        let root = writer.root(&params);
        if writer.schemas <= MAX_SCHEMAS || writer.max_depth == 2 {
            return root;
        }
        writer = Writer::new(writer.max_depth - 1);
    }
}

/// Whether a schema names its dialect, by which its author asks to have it published as it is.
pub(super) fn is_verbatim(schema: &Value) -> bool {
    schema.get("$schema").is_some()
}

fn verbatim(schema: &Value) -> Value {
    let mut published = schema.clone();
    remove_annotations(&mut published);
    // MCP requires it, and params are never anything else.
    published["type"] = "object".into();
    for field in SchemaView::new(schema).fields() {
        let Some(Value::Object(properties)) = published.get_mut("properties") else { break };
        if !is_offered(&field) {
            properties.remove(field.name);
        } else if let Some(property) = properties.get_mut(field.name) {
            add_header(property, &field);
        }
    }
    published
}

/// A secret that the server's environment can give is none of a model's business.
fn is_offered(field: &Field<'_>) -> bool {
    !(field.options.secret && field.options.env.is_some())
}

fn add_header(property: &mut Value, field: &Field<'_>) {
    if let Some((header, keywords)) = field.options.header.as_deref().zip(property.as_object_mut())
    {
        keywords.insert(MCP_HEADER.into(), header.into());
    }
}

/// What an object does with keys that it does not declare.
pub(super) fn other_keys_note(object: &SchemaView) -> Option<String> {
    Writer::new(MAX_REPEATS + 2).other_keys(object)
}

struct Writer<'a> {
    max_depth: usize,
    /// For each object or list that is being written, the schemas of its contents.
    enclosing: Vec<Vec<SchemaView<'a>>>,
    schemas: usize,
    enum_values: usize,
}

/// A schema of one type, and what its description must add.
struct Typed {
    schema: Value,
    notes: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(max_depth: usize) -> Self {
        Self { max_depth, enclosing: Vec::new(), schemas: 0, enum_values: 0 }
    }

    /// Amazon Nova allows only `type`, `properties` and `required` here.
    fn root(&mut self, params: &SchemaView<'a>) -> Value {
        let fields = params.fields();
        let renamed = RenamedParams::among(&fields);
        let combinations = notes::combinations(&fields, &params.variants(), &renamed);
        self.enclosing.push(fields.iter().map(|field| field.schema.clone()).collect());
        let mut root = json!({ "type": "object", "properties": {} });
        for field in fields.iter().filter(|field| is_offered(field)) {
            let note = combinations.iter().filter(|(name, _)| *name == field.name);
            let mut note: Vec<_> = note.map(|(_, note)| note.clone()).collect();
            let options = &field.options;
            for (words, others) in
                [("Not with", &options.conflicts_with), ("Needs", &options.requires)]
            {
                let others =
                    fields.iter().filter(|f| is_offered(f) && others.iter().any(|o| o == f.name));
                let others: Vec<_> = others.map(|other| renamed.published(other.name)).collect();
                note.extend(
                    (!others.is_empty()).then(|| format!("{words} {}.", others.join(", "))),
                );
            }
            let key = renamed.published(field.name);
            self.add_field(&mut root, key, field, note);
            add_header(&mut root["properties"][key], field);
        }
        root
    }

    fn add_field(&mut self, object: &mut Value, key: &str, field: &Field<'a>, notes: Vec<String>) {
        object["properties"][key] = self.value(&field.schema, !field.is_required, notes);
        if field.is_required {
            match &mut object["required"] {
                Value::Array(keys) => keys.push(key.into()),
                none => *none = json!([key]),
            }
        }
    }

    /// A schema with one `type`, or else with `anyOf` and nothing beside it, as Gemini requires.
    fn value(&mut self, view: &SchemaView<'a>, is_optional: bool, mut notes: Vec<String>) -> Value {
        let mut branches = self.branches(view);
        if !is_optional && view.allows(JsonType::Null) && !view.is_anything() {
            notes.push("May be null.".into());
        }
        if branches.is_empty() {
            // A call reads text as JSON wherever no text is allowed.
            let notes = vec![format!("JSON text of a value of type {}.", type_names(view))];
            branches.push(Typed { schema: json!({ "type": "string" }), notes });
        }
        if let Some(default) = view.keyword("default").filter(|default| !default.is_null()) {
            match &mut branches[..] {
                [only] if is_plain_default(default, &only.schema) => {
                    only.schema["default"] = default.clone();
                }
                _ => notes.push(format!("Default: {default}.")),
            }
        }
        let mut schemas: Vec<Value> = Vec::new();
        // The first branch says what holds for all.
        let mut shared = (view.description(), notes);
        let is_single = branches.len() == 1;
        for Typed { mut schema, notes } in branches {
            let (description, common) = std::mem::take(&mut shared);
            let (before, after) = if is_single { (notes, common) } else { (common, notes) };
            let description = notes::join(description, before.into_iter().chain(after));
            if !description.is_empty() {
                schema["description"] = description.into();
            }
            schemas.push(schema);
        }
        if is_single { schemas.remove(0) } else { json!({ "anyOf": schemas }) }
    }

    /// One schema for each variant and type other than null.
    fn branches(&mut self, view: &SchemaView<'a>) -> Vec<Typed> {
        let mut variants = if view.is_enum() { Vec::new() } else { view.variants() };
        variants.retain(|variant| variant.only_type() != Some(JsonType::Null));
        let is_split = !variants.is_empty();
        let mut branches: Vec<Typed> = Vec::new();
        for variant in if is_split { &variants[..] } else { std::slice::from_ref(view) } {
            for kind in variant.types() {
                let Some(mut typed) = self.typed(variant, kind) else { continue };
                if is_split && !variant.description().is_empty() {
                    typed.notes.insert(0, variant.description().into());
                }
                typed.notes.dedup_by(|later, earlier| later.ends_with(earlier.as_str()));
                if !branches.iter().any(|b| b.schema == typed.schema && b.notes == typed.notes) {
                    branches.push(typed);
                }
            }
        }
        branches
    }

    /// What `view` says of values of one type. `None` if that cannot be published.
    fn typed(&mut self, view: &SchemaView<'a>, kind: JsonType) -> Option<Typed> {
        self.schemas += 1;
        let mut typed = Typed { schema: json!({ "type": kind.name() }), notes: Vec::new() };
        let is_enum = view.is_enum();
        match kind {
            JsonType::Null => return None,
            _ if is_enum && !matches!(kind, JsonType::Array | JsonType::Object) => {}
            JsonType::Boolean => {}
            JsonType::String => typed.string(view),
            JsonType::Integer | JsonType::Number => typed.number(view, kind),
            JsonType::Array => self.array(view, &mut typed)?,
            JsonType::Object => self.object(view, &mut typed),
        }
        if is_enum {
            self.choices(view, kind, &mut typed);
        }
        typed.notes.extend(notes::keywords(view, &[("examples", "Examples:")]));
        if view.keyword("deprecated").is_some_and(|deprecated| deprecated == true) {
            typed.notes.push("Deprecated.".into());
        }
        Some(typed)
    }

    /// Gemini takes only an `enum` of strings, none of them empty.
    fn choices(&mut self, view: &SchemaView<'a>, kind: JsonType, typed: &mut Typed) {
        let mut choices = view.choices();
        choices.retain(|choice| match JsonType::of(choice.value) {
            JsonType::Integer => matches!(kind, JsonType::Integer | JsonType::Number),
            own => own == kind,
        });
        let room = MAX_ENUM_VALUES.min(MAX_ENUM_VALUES_IN_ALL - self.enum_values);
        let are_listed = kind == JsonType::String
            && choices.len() <= room
            && choices.iter().all(|choice| choice.value != "");
        if are_listed {
            self.enum_values += choices.len();
            typed.schema["enum"] = choices.iter().map(|choice| choice.value.clone()).collect();
        }
        typed.notes.extend(notes::choices(&choices, are_listed));
    }

    /// Writes the contents of an object or a list, unless it is too deep or repeats too often.
    fn enter<T>(
        &mut self,
        contents: Vec<SchemaView<'a>>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let repeats = self.enclosing.iter().filter(|outer| **outer == contents).count();
        // An object that is cut short still takes a level.
        let is_full = self.enclosing.len() + 1 >= self.max_depth || self.schemas > MAX_SCHEMAS;
        if is_full || repeats >= MAX_REPEATS {
            return None;
        }
        self.enclosing.push(contents);
        let written = write(self);
        self.enclosing.pop();
        Some(written)
    }

    fn array(&mut self, view: &SchemaView<'a>, typed: &mut Typed) -> Option<()> {
        static ANYTHING: Value = Value::Bool(true);
        let tuple = view.tuple().filter(|items| !items.is_empty());
        if let Some(items) = &tuple {
            let types: Vec<_> = items.iter().map(type_names).collect();
            typed.notes.push(format!("In this order: {}.", types.join(", ")));
        }
        // One view for every list of anything, so that it counts as a repeat.
        let each = || {
            view.items()
                .filter(|item| !item.is_anything())
                .unwrap_or_else(|| SchemaView::new(&ANYTHING))
        };
        let items = tuple.unwrap_or_else(|| vec![each()]);
        typed.schema["items"] = self.enter(items.clone(), |writer| writer.items(&items))?;
        typed.copy(view, ["minItems", "maxItems"]);
        if view.keyword("uniqueItems").is_some_and(|unique| unique == true) {
            typed.notes.push("No item may repeat.".into());
        }
        Some(())
    }

    /// One schema that each of `items` fits.
    fn items(&mut self, items: &[SchemaView<'a>]) -> Value {
        let mut schemas = Vec::new();
        for item in items {
            let mut schema = self.value(item, false, Vec::new());
            let mut branches = match schema.get_mut("anyOf").map(Value::take) {
                Some(Value::Array(branches)) => branches,
                _ => vec![schema],
            };
            // The words of a command: a number means no more there than its text does.
            if item.keyword("type") == Some(&json!(["string", "number"])) && !item.is_enum() {
                branches.truncate(1);
            }
            branches.retain(|branch| !schemas.contains(branch));
            schemas.extend(branches);
        }
        if schemas.len() == 1 { schemas.remove(0) } else { json!({ "anyOf": schemas }) }
    }

    fn object(&mut self, view: &SchemaView<'a>, typed: &mut Typed) {
        // OpenAI refuses an object with no `properties`.
        typed.schema["properties"] = json!({});
        let fields = view.fields();
        let contents = fields.iter().map(|field| field.schema.clone()).chain(view.values());
        let contents: Vec<_> = contents.collect();
        let is_repeat = self.enclosing.contains(&contents);
        let written = self.enter(contents, |writer| {
            for field in &fields {
                if is_valid_key(field.name) {
                    writer.add_field(&mut typed.schema, field.name, field, Vec::new());
                    continue;
                }
                let schema = writer.value(&field.schema, !field.is_required, Vec::new());
                let verb = if field.is_required { "Must" } else { "May" };
                typed.notes.push(format!("{verb} have the key {:?}: {schema}", field.name));
            }
            typed.notes.extend(writer.other_keys(view));
        });
        if written.is_none() && !fields.is_empty() {
            let keys: Vec<_> = fields.iter().map(|field| field.name).collect();
            let remark = if is_repeat { ", as in the enclosing object" } else { "" };
            typed.notes.push(format!("Keys: {}{remark}.", keys.join(", ")));
        }
        let counts =
            [("minProperties", "Fewest keys allowed:"), ("maxProperties", "Most keys allowed:")];
        typed.notes.extend(notes::keywords(view, &counts));
    }

    /// Gemini refuses `additionalProperties` and `patternProperties`.
    fn other_keys(&mut self, view: &SchemaView<'a>) -> Option<String> {
        let values = view.other_keys().filter(|_| !view.is_anything())?;
        let patterns = view.keyword("patternProperties").and_then(Value::as_object);
        let patterns: Vec<_> = patterns.into_iter().flatten().map(|(p, _)| p.as_str()).collect();
        let keys = match (&patterns[..], view.values()) {
            ([], Some(_)) => "Takes any keys".into(),
            ([], None) => "Takes other keys too".into(),
            _ => format!("Takes keys that match {}", patterns.join(" or ")),
        };
        Some(match values.is_anything() {
            true => format!("{keys}."),
            false => format!("{keys}, each holding {}", self.value(&values, false, Vec::new())),
        })
    }
}

impl Typed {
    fn copy(&mut self, view: &SchemaView, keywords: [&str; 2]) {
        for keyword in keywords {
            if let Some(count) = view.keyword(keyword).filter(|count| is_exact(count)) {
                self.schema[keyword] = count.clone();
            }
        }
    }

    fn string(&mut self, view: &SchemaView) {
        self.copy(view, ["minLength", "maxLength"]);
        match view.keyword("format").and_then(Value::as_str) {
            // Gemini refuses every other.
            Some("date-time") => self.schema["format"] = "date-time".into(),
            other => self.notes.extend(other.map(notes::format)),
        }
        if let Some(source) = view.keyword("pattern").and_then(Value::as_str) {
            match pattern::portable(source) {
                Some(pattern) => self.schema["pattern"] = pattern.into(),
                None => self.notes.push(format!("Must match the regular expression {source}")),
            }
        }
        self.notes.extend(notes::keywords(view, &[("contentEncoding", "Encoding:")]));
    }

    fn number(&mut self, view: &SchemaView, kind: JsonType) {
        let [min, max] = view.bounds();
        let widths = view.integer_range();
        for (keyword, exclusive, step, bound, words) in [
            ("minimum", "exclusiveMinimum", 1, min, ["At least", "More than"]),
            ("maximum", "exclusiveMaximum", -1, max, ["At most", "Less than"]),
        ] {
            if let Some(bound) = bound {
                let is_width = bound != 0 && widths.iter().flatten().any(|width| width == bound);
                match is_exact(bound) && !is_width {
                    true => self.schema[keyword] = bound.clone(),
                    false => self.notes.push(format!("{} {bound}.", words[0])),
                }
            }
            // Gemini has no exclusive bounds.
            let Some(limit) = view.keyword(exclusive) else { continue };
            let next = limit.as_i64().filter(|_| kind == JsonType::Integer && is_exact(limit));
            let inclusive = next.map_or_else(|| limit.clone(), |limit| (limit + step).into());
            let tightness = |bound: &Value| bound.as_f64().map(|bound| bound * step as f64);
            if is_exact(&inclusive)
                && self.schema.get(keyword).and_then(tightness) < tightness(&inclusive)
            {
                self.schema[keyword] = inclusive;
            }
            self.notes.extend(next.is_none().then(|| format!("{} {limit}.", words[1])));
        }
        self.notes.extend(notes::keywords(view, &[("multipleOf", "A multiple of")]));
    }
}

fn is_exact(number: &Value) -> bool {
    number.as_f64().is_some_and(|number| number.abs() <= MAX_EXACT)
}

/// Whether `default` can stand in `schema`, with no null or wide integer anywhere in it.
fn is_plain_default(default: &Value, schema: &Value) -> bool {
    let kind = JsonType::of(default);
    let is_plain = match default {
        Value::Array(items) => items.iter().all(Value::is_string),
        Value::Object(members) => members.values().all(Value::is_string),
        Value::Number(_) => is_exact(default),
        _ => true,
    };
    is_plain && (schema["type"] == kind.name() || default.is_number() && schema["type"] == "number")
}

fn type_names(view: &SchemaView) -> String {
    let names: Vec<_> = view.types().into_iter().map(JsonType::name).collect();
    if view.is_anything() { "any".into() } else { names.join(" or ") }
}

//! The order in which fields are declared, which a schema's sorted `properties` would lose.
//!
//! schemars visits fields in that order, flattened ones included, so each takes the next number.

use std::cell::Cell;

use schemars::Schema;
use serde_json::Value;

use crate::schema::options::ORDER;
use crate::util::sort::sort_by;

const PLACE: &str = "x-wsp-hint-place";

thread_local! {
    /// How many fields have been met, while one of our schemas is being made.
    static FIELDS: Cell<Option<usize>> = const { Cell::new(None) };
    /// How many of them were positional.
    static POSITIONALS: Cell<usize> = const { Cell::new(0) };
}

/// Numbers the fields that `generate` meets. A schema that an author makes gets no such marks.
pub(super) fn numbering(generate: impl FnOnce() -> Schema) -> Schema {
    struct Restore(Option<usize>, usize);

    impl Drop for Restore {
        fn drop(&mut self) {
            FIELDS.set(self.0);
            POSITIONALS.set(self.1);
        }
    }

    let _restore = Restore(FIELDS.replace(Some(0)), POSITIONALS.take());
    generate()
}

pub(super) fn number_field(field: &mut Schema) {
    if let Some(count) = FIELDS.get().filter(|_| field.as_bool() != Some(false)) {
        FIELDS.set(Some(count + 1));
        field.insert(PLACE.into(), (count + 1).into());
    }
}

pub(super) fn next_position() -> usize {
    POSITIONALS.replace(POSITIONALS.get() + 1)
}

/// Turns the numbers on an object's properties into [`ORDER`], if that tells anything.
pub(super) fn record(object: &mut Schema) {
    let Some(Value::Object(properties)) = object.get_mut("properties") else { return };
    let places: Vec<_> = properties.values_mut().map(take_place).collect();
    if places.iter().all(Option::is_none) {
        return;
    }
    let schema = object.as_value();
    let properties = schema["properties"].as_object().into_iter().flatten();
    // An enum's tag leads, and the fields of a type that is not ours come last.
    let unnumbered = |property: &Value| property.get("const").map_or(u64::MAX, |_| 0);
    let mut names: Vec<_> = (properties.zip(places))
        .map(|((name, property), place)| (place.unwrap_or_else(|| unnumbered(property)), name))
        .collect();
    sort_by(&mut names, Ord::cmp);
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let is_plain = names.split_at_checked(required.len()).is_some_and(|(first, rest)| {
        first.iter().map(|(_, name)| Some(name.as_str())).eq(required.iter().map(Value::as_str))
            && rest.is_sorted_by_key(|(_, name)| name)
    });
    if !is_plain {
        let order = names.into_iter().map(|(_, name)| name.as_str()).collect();
        object.insert(ORDER.into(), order);
    }
}

fn take_place(property: &mut Value) -> Option<u64> {
    let keywords = property.as_object_mut()?;
    let place = keywords.remove(PLACE)?.as_u64();
    if keywords.is_empty() {
        *property = true.into();
    }
    place
}

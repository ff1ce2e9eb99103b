//! Functions of arrays and objects.

use super::super::{Result, Value, error, operators, paths, type_error, types_error};
use super::Table;

pub(super) const TABLE: Table = &[
    ("length", 0, |input, _| length(&input)),
    ("keys_unsorted", 0, |input, _| input.keys().map(Value::from)),
    ("keys", 0, |input, _| sort(&input.keys()?.into())),
    ("has", 1, |input, args| has(&input, &args[0]).map(Value::from)),
    ("contains", 1, |input, args| match input.rank() == args[0].rank() {
        true => Ok(contains(&input, &args[0]).into()),
        false => Err(types_error(&input, &args[0], "cannot have their containment checked")),
    }),
    ("add", 0, |input, _| input.children()?.try_fold(Value::Null, operators::add)),
    ("to_entries", 0, |input, _| {
        let entries = input.keys()?.into_iter().zip(input.children()?.cloned());
        Ok(entries.map(|(key, value)| Value::object([("key", key), ("value", value)])).collect())
    }),
    ("_flatten", 1, |input, args| {
        let mut flat = Vec::new();
        flatten(&input, &args[0], &mut flat).map(|()| flat.into())
    }),
    ("sort", 0, |input, _| sort(&input)),
    ("unique", 0, |input, _| {
        let sorted = sort(&input)?;
        let groups = sorted.as_array().unwrap_or_default().chunk_by(Value::eq);
        Ok(groups.map(|group| group[0].clone()).collect())
    }),
    // The argument of these is the key of each item.
    ("_sort_by", 1, |input, args| Ok(sorted_by(&input, &args[0])?.iter().map(item).collect())),
    ("_group_by", 1, |input, args| {
        let sorted = sorted_by(&input, &args[0])?;
        let groups = sorted.chunk_by(|left, right| left.0 == right.0);
        Ok(groups.map(|group| group.iter().map(item).collect::<Value>()).collect())
    }),
    ("_min_by", 1, |input, args| extreme(&input, &args[0], true)),
    ("_max_by", 1, |input, args| extreme(&input, &args[0], false)),
    ("bsearch", 1, |input, args| binary_search(&input, &args[0])),
    ("setpath", 2, |input, args| paths::set_path(input, paths::as_path(&args[0])?, &args[1])),
    ("delpaths", 1, |input, args| {
        let paths =
            args[0].as_array().ok_or_else(|| error("Paths must be specified as an array"))?;
        paths::delete_paths(input, paths.to_vec())
    }),
];

fn length(value: &Value) -> Result {
    Ok(match value {
        Value::Null => 0.into(),
        Value::Bool(_) => return Err(type_error(value, "has no length")),
        Value::Number(number) => Value::Number(number.abs()),
        Value::String(text) => text.chars().count().into(),
        Value::Array(items) => items.len().into(),
        Value::Object(object) => object.entries().len().into(),
    })
}

fn has(value: &Value, key: &Value) -> Result<bool> {
    match (value, key) {
        (Value::Null, _) => Ok(false),
        (Value::Object(object), Value::String(key)) => Ok(object.get(key).is_some()),
        (Value::Array(items), Value::Number(index)) => {
            Ok((0.0..items.len() as f64).contains(&index.float.trunc()))
        }
        _ => Err(error(format!(
            "Cannot check whether {} has a {} key",
            value.type_name(),
            key.type_name()
        ))),
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => whole.contains(part.as_str()),
        (Value::Array(whole), Value::Array(parts)) => {
            parts.iter().all(|part| whole.iter().any(|item| contains(item, part)))
        }
        (Value::Object(whole), Value::Object(parts)) => parts
            .entries()
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|item| contains(item, part))),
        _ => whole == part,
    }
}

fn flatten(value: &Value, depth: &Value, flat: &mut Vec<Value>) -> Result<()> {
    value.children()?.try_for_each(|child| match child {
        Value::Array(_) if depth.as_float() != Some(0.0) => {
            flatten(child, &operators::subtract(depth.clone(), &1.into())?, flat)
        }
        _ => {
            flat.push(child.clone());
            Ok(())
        }
    })
}

fn sort(value: &Value) -> Result {
    let items = value
        .as_array()
        .ok_or_else(|| type_error(value, "cannot be sorted, as it is not an array"))?;
    let mut items = items.to_vec();
    items.sort_by(Value::sort_order);
    Ok(items.into())
}

/// A sort key, and its item.
type Keyed<'a> = (&'a Value, &'a Value);

fn item((_, item): &Keyed<'_>) -> Value {
    (*item).clone()
}

fn keyed<'a>(
    items: &'a Value,
    keys: &'a Value,
    complaint: &str,
) -> Result<impl Iterator<Item = Keyed<'a>>> {
    let both = keys.as_array().zip(items.as_array());
    both.map(|(keys, items)| keys.iter().zip(items))
        .ok_or_else(|| types_error(items, keys, complaint))
}

fn sorted_by<'a>(items: &'a Value, keys: &'a Value) -> Result<Vec<Keyed<'a>>> {
    let mut keyed: Vec<_> =
        keyed(items, keys, "cannot be sorted, as they are not both arrays")?.collect();
    keyed.sort_by(|left, right| left.0.sort_order(right.0));
    Ok(keyed)
}

/// The first of the least items, or the last of the greatest.
fn extreme(items: &Value, keys: &Value, is_least: bool) -> Result {
    let better = |best, next| {
        let (best, next): (Keyed<'_>, Keyed<'_>) = (best, next);
        if next.0.compare(best.0).is_lt() == is_least { next } else { best }
    };
    Ok(keyed(items, keys, "cannot be iterated over")?
        .reduce(better)
        .as_ref()
        .map(item)
        .unwrap_or_default())
}

/// Not the standard library's, which may find another of several equal items than jq does.
fn binary_search(items: &Value, wanted: &Value) -> Result {
    let items = items.as_array().ok_or_else(|| type_error(items, "cannot be searched from"))?;
    let (mut start, mut end) = (0, items.len());
    while start < end {
        let middle = start.midpoint(end);
        match wanted.compare(&items[middle]) {
            std::cmp::Ordering::Equal => return Ok(middle.into()),
            std::cmp::Ordering::Less => end = middle,
            std::cmp::Ordering::Greater => start = middle + 1,
        }
    }
    Ok((-1.0 - start as f64).into())
}

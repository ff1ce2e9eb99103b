//! Reading, replacing and deleting the parts of a value. A key is a string, an index, or a slice
//! written as `{start, end}`.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::object::Object;
use super::{Result, Value, error};

/// The largest index that jq assigns to.
const LAST_INDEX: f64 = (i32::MAX >> 2) as f64;

pub(super) fn get(value: &Value, key: &Value) -> Result {
    Ok(match (value, key) {
        (Value::Object(object), Value::String(key)) => object.get(key).cloned().unwrap_or_default(),
        (Value::Array(items), Value::Number(index)) => {
            let position = position(index.float.trunc(), items.len());
            position.and_then(|position| items.get(position)).cloned().unwrap_or_default()
        }
        (Value::Array(items), Value::Object(slice)) => {
            items[range(slice, items.len())?].to_vec().into()
        }
        (Value::String(text), Value::Object(slice)) => {
            let range = range(slice, text.chars().count())?;
            let skip =
                |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
            let rest = &text[skip(text, range.start)..];
            rest[..skip(rest, range.len())].into()
        }
        (Value::Array(items), Value::Array(wanted)) => {
            let starts = (0..items.len()).filter(|&start| items[start..].starts_with(wanted));
            starts.filter(|_| !wanted.is_empty()).collect()
        }
        (Value::Null, Value::String(_) | Value::Number(_) | Value::Object(_)) => Value::Null,
        _ => {
            return Err(error(format!(
                "Cannot index {} with {}",
                value.type_name(),
                key.describe()
            )));
        }
    })
}

/// A negative index counts from the end. The position may lie past the end.
fn position(index: f64, length: usize) -> Option<usize> {
    let position = if index < 0.0 { index.trunc() + length as f64 } else { index };
    (position >= 0.0).then_some(position as usize)
}

fn range(slice: &Object, length: usize) -> Result<Range<usize>> {
    let length = length as f64;
    let bound = |name, default| match slice.get(name) {
        Some(Value::Number(bound)) if bound.float < 0.0 => Ok((bound.float + length).max(0.0)),
        Some(Value::Number(bound)) if !bound.float.is_nan() => Ok(bound.float.min(length)),
        Some(Value::Null | Value::Number(_)) => Ok(default),
        _ => Err(error("Array/string slice indices must be integers")),
    };
    let start = bound("start", 0.0)? as usize;
    Ok(start..start.max(bound("end", length)?.ceil() as usize))
}

fn set(value: &mut Value, key: &Value, new: Value) -> Result<()> {
    match (&mut *value, key) {
        (Value::Null, Value::String(_)) => {
            *value = Value::Object(Rc::default());
            set(value, key, new)?;
        }
        (Value::Null, Value::Number(_) | Value::Object(_)) => {
            *value = Value::Array(Rc::default());
            set(value, key, new)?;
        }
        (Value::Object(object), Value::String(key)) => {
            Rc::make_mut(object).insert(key.clone(), new)
        }
        (Value::Array(items), Value::Number(index)) => {
            let position = match index.float.trunc() {
                index if index.is_nan() => Err("Cannot set array element at NaN index"),
                index if index > LAST_INDEX => Err("Array index too large"),
                index => position(index, items.len()).ok_or("Out of bounds negative array index"),
            };
            let (position, items) = (position.map_err(error)?, Rc::make_mut(items));
            items.resize(items.len().max(position + 1), Value::Null);
            items[position] = new;
        }
        (Value::Array(items), Value::Object(slice)) => {
            let range = range(slice, items.len())?;
            let new = new
                .as_array()
                .ok_or_else(|| error("A slice of an array can only be assigned another array"))?;
            Rc::make_mut(items).splice(range, new.iter().cloned());
        }
        (Value::String(_), Value::Object(_)) => return Err(error("Cannot update string slices")),
        _ => {
            let (key, value) = (key.type_name(), value.type_name());
            return Err(error(format!("Cannot update field at {key} index of {value}")));
        }
    }
    Ok(())
}

/// As [`get`], but leaves null in place of a value that can grow, which is then changed uncopied.
fn take(value: &mut Value, key: &Value) -> Result {
    let child = get(value, key)?;
    if matches!(child, Value::String(_) | Value::Array(_) | Value::Object(_))
        && matches!(key, Value::String(_) | Value::Number(_))
    {
        set(value, key, Value::Null)?;
    }
    Ok(child)
}

pub(super) fn as_path(path: &Value) -> Result<&[Value]> {
    path.as_array().ok_or_else(|| error("Path must be specified as an array"))
}

pub(super) fn get_path(value: &Value, path: &[Value]) -> Result {
    path.iter().try_fold(value.clone(), |value, key| get(&value, key))
}

/// Replaces the value at `path` with what `change` makes of it.
pub(super) fn update_path(
    mut value: Value,
    path: &[Value],
    change: &mut dyn FnMut(Value) -> Result,
) -> Result {
    let Some((key, rest)) = path.split_first() else { return change(value) };
    let child = update_path(take(&mut value, key)?, rest, change)?;
    set(&mut value, key, child)?;
    Ok(value)
}

pub(super) fn set_path(value: Value, path: &[Value], new: &Value) -> Result {
    update_path(value, path, &mut |_| Ok(new.clone()))
}

/// Every path refers to `value` as it was, so deleting one item does not shift the others.
pub(super) fn delete_paths(value: Value, mut paths: Vec<Value>) -> Result {
    paths.sort_by(Value::sort_order);
    let not_a_path =
        |path: &Value| error(format!("Path must be specified as array, not {}", path.type_name()));
    let paths = paths.iter().map(|path| path.as_array().ok_or_else(|| not_a_path(path)));
    match &paths.collect::<Result<Vec<_>>>()?[..] {
        [] => Ok(value),
        [[], ..] => Ok(Value::Null),
        paths => delete_sorted(value, paths, 0),
    }
}

/// The paths agree on their first `depth` keys, which lead to `value`, and all have more.
fn delete_sorted(mut value: Value, paths: &[&[Value]], depth: usize) -> Result {
    let mut keys = Vec::new();
    for group in paths.chunk_by(|left, right| left[depth] == right[depth]) {
        let key = &group[0][depth];
        if group[0].len() == depth + 1 {
            keys.push(key);
        } else if let child = take(&mut value, key)?
            && !matches!(child, Value::Null)
        {
            set(&mut value, key, delete_sorted(child, group, depth + 1)?)?;
        }
    }
    delete_keys(value, &keys)
}

fn delete_keys(value: Value, keys: &[&Value]) -> Result {
    let refuse = |key: &Value, part| error(format!("Cannot delete {} {part}", key.type_name()));
    match &value {
        _ if keys.is_empty() => Ok(value),
        Value::Null => Ok(value),
        Value::Object(object) => {
            let keys =
                keys.iter().map(|key| key.as_str().ok_or_else(|| refuse(key, "field of object")));
            let keys: HashSet<_> = keys.collect::<Result<_>>()?;
            Ok(Value::object(
                object.entries().iter().filter(|(key, _)| !keys.contains(key.as_str())).cloned(),
            ))
        }
        Value::Array(items) => {
            let mut is_kept = vec![true; items.len()];
            for key in keys {
                let range = match key {
                    Value::Number(index) => position(index.float, items.len())
                        .map_or(0..0, |at| at..at.saturating_add(1)),
                    Value::Object(slice) => range(slice, items.len())?,
                    _ => return Err(refuse(key, "element of array")),
                };
                is_kept.get_mut(range).unwrap_or_default().fill(false);
            }
            Ok(items
                .iter()
                .zip(is_kept)
                .filter(|(_, is_kept)| *is_kept)
                .map(|(item, _)| item.clone())
                .collect())
        }
        _ => Err(error(format!("Cannot delete fields from {}", value.type_name()))),
    }
}

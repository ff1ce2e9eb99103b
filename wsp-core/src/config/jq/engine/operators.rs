//! Arithmetic and comparison.

use std::rc::Rc;

use jaq_core::ops::{Cmp, Math};

use super::object::Object;
use super::{Result, Value, error, type_error, types_error};

/// The left operand is owned, so that `. + [$x]` extends an array that nothing else holds.
pub(super) type Operator = fn(Value, &Value) -> Result;

pub(super) fn arithmetic(operator: Math) -> Operator {
    match operator {
        Math::Add => add,
        Math::Sub => subtract,
        Math::Mul => multiply,
        Math::Div => divide,
        Math::Rem => remainder,
    }
}

pub(super) fn comparison(operator: Cmp) -> Operator {
    match operator {
        Cmp::Eq => |left, right| Ok((left == *right).into()),
        Cmp::Ne => |left, right| Ok((left != *right).into()),
        Cmp::Lt => |left, right| Ok(left.compare(right).is_lt().into()),
        Cmp::Le => |left, right| Ok(left.compare(right).is_le().into()),
        Cmp::Gt => |left, right| Ok(left.compare(right).is_gt().into()),
        Cmp::Ge => |left, right| Ok(left.compare(right).is_ge().into()),
    }
}

pub(super) fn negate(value: Value) -> Result {
    match value {
        Value::Number(number) => Ok(Value::Number(number.negated())),
        _ => Err(type_error(&value, "cannot be negated")),
    }
}

pub(super) fn add(mut left: Value, right: &Value) -> Result {
    match (&mut left, right) {
        (_, Value::Null) => {}
        (Value::Null, _) => left = right.clone(),
        (Value::Number(sum), Value::Number(more)) => *sum = (sum.float + more.float).into(),
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (Value::Array(items), Value::Array(more)) => Rc::make_mut(items).extend_from_slice(more),
        (Value::Object(object), Value::Object(more)) => {
            let object = Rc::make_mut(object);
            more.entries().iter().cloned().for_each(|(key, value)| object.insert(key, value));
        }
        _ => return Err(types_error(&left, right, "cannot be added")),
    }
    Ok(left)
}

pub(super) fn subtract(left: Value, right: &Value) -> Result {
    match (&left, right) {
        (Value::Number(left), Value::Number(right)) => Ok((left.float - right.float).into()),
        (Value::Array(items), Value::Array(unwanted)) => {
            Ok(items.iter().filter(|item| !unwanted.contains(item)).cloned().collect())
        }
        _ => Err(types_error(&left, right, "cannot be subtracted")),
    }
}

fn multiply(mut left: Value, right: &Value) -> Result {
    let repeat = |text: &ecow::EcoString, times: f64| match times {
        0.0.. if text.len() as f64 * times.trunc() >= f64::from(i32::MAX) => {
            Err(error("Repeat string result too long"))
        }
        0.0.. if text.is_empty() => Ok("".into()),
        0.0.. => Ok(text.as_str().repeat(times as usize).into()),
        _ => Ok(Value::Null),
    };
    match (&mut left, right) {
        (Value::Number(left), Value::Number(right)) => Ok((left.float * right.float).into()),
        (Value::String(text), Value::Number(times)) => repeat(text, times.float),
        (Value::Number(times), Value::String(text)) => repeat(text, times.float),
        (Value::Object(object), Value::Object(more)) => {
            merge(Rc::make_mut(object), more);
            Ok(left)
        }
        _ => Err(types_error(&left, right, "cannot be multiplied")),
    }
}

fn merge(object: &mut Object, more: &Object) {
    for (key, new) in more.entries() {
        let merged = match (object.get(key).cloned(), new) {
            (Some(Value::Object(mut old)), Value::Object(new)) => {
                object.insert(key.clone(), Value::Null);
                merge(Rc::make_mut(&mut old), new);
                Value::Object(old)
            }
            _ => new.clone(),
        };
        object.insert(key.clone(), merged);
    }
}

fn divide(left: Value, right: &Value) -> Result {
    match (&left, right) {
        (Value::Number(_), Value::Number(divisor)) if divisor.float == 0.0 => {
            Err(types_error(&left, right, "cannot be divided because the divisor is zero"))
        }
        (Value::Number(left), Value::Number(right)) => Ok((left.float / right.float).into()),
        (Value::String(text), Value::String(separator)) => Ok(split(text, separator)),
        _ => Err(types_error(&left, right, "cannot be divided")),
    }
}

pub(super) fn split(text: &str, separator: &str) -> Value {
    match text.is_empty() || separator.is_empty() {
        true => text.matches(|_| true).collect(),
        false => text.split(separator).collect(),
    }
}

fn remainder(left: Value, right: &Value) -> Result {
    let refuse =
        |why| Err(types_error(&left, right, &format!("cannot be divided (remainder){why}")));
    match left.as_float().zip(right.as_float()) {
        None => refuse(""),
        Some((left, right)) if left.is_nan() || right.is_nan() => Ok(f64::NAN.into()),
        Some((_, right)) if right as i64 == 0 => refuse(" because the divisor is zero"),
        Some((left, right)) => Ok(((left as i64).wrapping_rem(right as i64) as f64).into()),
    }
}

//! What flows between the parts of a running filter.

use std::rc::Rc;

use super::{Result, Stop, Value, error, paths};

/// Takes each output of an expression in turn. An `Err` stops the expression.
pub(super) type Sink<'a, T = Item> = &'a mut dyn FnMut(T) -> Result<()>;

/// A value and, inside `path(f)` or on the left of an assignment, the way to it.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub(super) value: Value,
    trail: Option<Rc<Trail>>,
    /// Whether `value` was computed, and so is not what the trail leads to.
    is_astray: bool,
}

struct Trail {
    /// The trail to the parent, and the key in it.
    step: Option<(Rc<Trail>, Value)>,
    end: Value,
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self { value, trail: None, is_astray: false }
    }
}

impl Item {
    /// The item at the empty path.
    pub(super) fn root(value: Value) -> Self {
        Self { trail: Some(Rc::new(Trail { step: None, end: value.clone() })), ..value.into() }
    }

    pub(super) fn is_tracked(&self) -> bool {
        self.trail.is_some()
    }

    /// Another value at the end of the same trail.
    pub(super) fn with(&self, value: Value) -> Self {
        let is_astray = self.trail.as_ref().is_some_and(|trail| !trail.end.is_identical(&value));
        Self { value, trail: self.trail.clone(), is_astray }
    }

    /// As [`with`](Self::with), but lets go of the old value, which may then be changed in place.
    pub(super) fn replace(mut self, value: Value) -> Self {
        self.value = Value::Null;
        self.with(value)
    }

    /// Fails if this has no path. `attempt` says what needed one.
    pub(super) fn expect_path(&self, attempt: impl FnOnce() -> String) -> Result<()> {
        match self.is_astray {
            // For jq it depends on whether the two share their memory.
            true if self.trail.as_ref().is_some_and(|trail| trail.end == self.value) => {
                Err(Stop::Unsupported("a computed value in a path expression".into()))
            }
            true => {
                Err(error(format!("Invalid path expression {} {}", attempt(), self.value.quote())))
            }
            false => Ok(()),
        }
    }

    /// The item that `key` leads to, whose value is `child`.
    pub(super) fn child(&self, key: &Value, child: Value) -> Self {
        let step =
            |parent| Rc::new(Trail { step: Some((parent, key.clone())), end: child.clone() });
        Self { trail: self.trail.clone().map(step), value: child, is_astray: self.is_astray }
    }

    pub(super) fn descend(self, key: &Value) -> Result<Self> {
        Ok(self.child(key, paths::get(&self.value, key)?))
    }

    pub(super) fn path(&self) -> Result<Vec<Value>> {
        self.expect_path(|| "with result".into())?;
        let first = self.trail.as_ref().and_then(|trail| trail.step.as_ref());
        let steps = std::iter::successors(first, |(parent, _)| parent.step.as_ref());
        let mut keys: Vec<_> = steps.map(|(_, key)| key.clone()).collect();
        keys.reverse();
        Ok(keys)
    }
}

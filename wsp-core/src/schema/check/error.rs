//! The error of the walker as a serde deserialiser.
//!
//! serde swallows errors: a flattened `Option` becomes `None`, and an untagged enum tries its next
//! variant. So each error also leaves a trace on its thread when it is made.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::error::clip;
use crate::json::Syntax;

/// Why a walk stopped: the Rust type's own error, or else a broken rule or broken JSON.
#[derive(Debug)]
pub struct ReadError(pub(super) Option<Box<TypeError>>);

/// What a Rust type had against a value.
#[derive(Clone, Debug)]
pub(super) struct TypeError {
    pub(super) at: Option<usize>,
    pub(super) kind: ErrorKind,
    pub(super) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ErrorKind {
    MissingField(&'static str),
    DuplicateField(&'static str),
    /// The wrong JSON type or number of items.
    Mismatch,
    /// The type's own reason.
    Invalid,
}

/// Bits of [`take_kinds`].
pub(super) const MISSING_FIELD: u8 = 1;
pub(super) const INVALID: u8 = 2;

thread_local! {
    static KINDS: Cell<u8> = const { Cell::new(0) };
    static RECORD: RefCell<Option<Vec<TypeError>>> = const { RefCell::new(None) };
}

/// The kinds of error made on this thread since the last call.
#[inline]
pub(super) fn take_kinds() -> u8 {
    KINDS.replace(0)
}

/// Runs `work`, and gives every error made meanwhile, whether or not it was swallowed.
pub(super) fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<TypeError>) {
    /// Ends the recording after a panic too.
    struct Restore(Option<Vec<TypeError>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            RECORD.set(self.0.take());
        }
    }

    let _restore = Restore(RECORD.replace(Some(Vec::new())));
    (work(), RECORD.take().unwrap_or_default())
}

impl ReadError {
    #[cold]
    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let mut message = message.to_string();
        message.truncate(clip(&message).len());
        let type_error = TypeError { at: None, kind, message };
        KINDS.set(
            KINDS.get()
                | match kind {
                    ErrorKind::MissingField(_) => MISSING_FIELD,
                    ErrorKind::Invalid => INVALID,
                    _ => 0,
                },
        );
        // A thread that is ending has no record.
        let _ = RECORD.try_with(|record| {
            record.borrow_mut().iter_mut().for_each(|record| record.push(type_error.clone()));
        });
        Self(Some(Box::new(type_error)))
    }

    /// Blames the value at `at`, unless one inside it has the blame already.
    #[cold]
    pub(super) fn at(mut self, at: usize) -> Self {
        if let Some(type_error) = &mut self.0 {
            type_error.at.get_or_insert(at);
        }
        self
    }
}

impl From<Syntax> for ReadError {
    #[inline(always)]
    fn from(_: Syntax) -> Self {
        Self(None)
    }
}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(ErrorKind::Mismatch, format_args!("expected {expected}, not {found}"))
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::new(
            ErrorKind::Mismatch,
            format_args!("expected {expected}, not a length of {length}"),
        )
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(ErrorKind::MissingField(name), format_args!("missing field `{name}`"))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new(ErrorKind::DuplicateField(name), format_args!("duplicate field `{name}`"))
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("invalid params", |type_error| &type_error.message))
    }
}

impl std::error::Error for ReadError {}

//! Validated, self-describing methods.

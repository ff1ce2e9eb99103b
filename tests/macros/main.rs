//! The attributes, as crates outside this workspace meet them.

#[path = "../support/mod.rs"]
mod support;

mod linking;

#[test]
fn each_mistake_gives_one_error_at_the_right_token_naming_the_fix() {
    trybuild::TestCases::new().compile_fail("tests/macros/ui/*.rs");
}

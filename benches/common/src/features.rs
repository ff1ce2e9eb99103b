//! The work behind the resource, the prompt and the completion, which is the same for each contender.

use std::sync::LazyLock;

/// How many words there are for the completer to choose from, if `w` is typed. For `f` there are ten.
pub const MANY_WORDS: usize = 10_000;

pub fn page(lines: usize) -> String {
    "A line of \"Markdown\", with a [link](page.md) and an accent: café.\n".repeat(lines)
}

pub fn review(code: &str) -> String {
    format!("Review this code:\n\n{code}")
}

pub fn words(typed: &str) -> Vec<String> {
    fn make(start: char, count: usize) -> Vec<String> {
        (0..count).map(|number| format!("{start}{number:05}")).collect()
    }
    static FEW: LazyLock<Vec<String>> = LazyLock::new(|| make('f', 10));
    static MANY: LazyLock<Vec<String>> = LazyLock::new(|| make('w', MANY_WORDS));
    let all = if typed.starts_with('w') { &MANY } else { &FEW };
    all.iter().filter(|word| word.starts_with(typed)).cloned().collect()
}

//! Names in the style of a flag.

/// `dry_run` and `dryRun` as `dry-run`, and `HTTPProxy` as `http-proxy`, but `URLs` as `urls`.
///
/// ```
/// assert_eq!(wsp_core::kebab_case("dryRun"), "dry-run");
/// ```
pub fn kebab_case(name: &str) -> String {
    let mut flag = String::with_capacity(name.len() + 2);
    for word in name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let mut was_lowercase = false;
        for (at, letter) in word.char_indices() {
            let begins_word = || {
                let after = word[at..].chars().skip(1).take(2);
                was_lowercase || after.filter(|c| c.is_lowercase()).count() == 2
            };
            if !flag.is_empty() && (at == 0 || letter.is_uppercase() && begins_word()) {
                flag.push('-');
            }
            flag.extend(letter.to_lowercase());
            was_lowercase = letter.is_lowercase() || was_lowercase && letter.is_numeric();
        }
    }
    flag
}

//! The README and the manual hold. Their Rust samples are doctests, by way of `doctests.rs`.

#[path = "../support/mod.rs"]
mod support;

mod layers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{ROOT, program};

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    paths.chain([Path::new(ROOT).join("README.md")]).map(read).collect()
}

/// What stands between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

#[test]
fn every_toml_sample_passes_serve_check() {
    let (folder, pages) = (tempfile::tempdir().unwrap(), pages());
    let file = folder.path().join("sample.toml");
    fs::write(folder.path().join("greetings.py"), "def greet(params): pass\n").unwrap();
    let samples: Vec<_> =
        pages.iter().flat_map(|(_, text)| between(text, "```toml\n", "```")).collect();
    assert!(samples.len() >= 6);
    for sample in samples {
        fs::write(&file, sample).unwrap();
        let output = Command::new(program("wsp"))
            .arg("--config")
            .arg(&file)
            .args(["serve", "--check"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{sample}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_page_is_among_the_doctests() {
    for (path, _) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(include_str!("doctests.rs").contains(&format!("/{name}\"")), "{name}");
    }
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    for (page, text) in pages() {
        for link in between(&text, "](", ")").filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{link} in {page:?}");
            if !anchor.is_empty() {
                let slug =
                    |heading: &str| heading.replace('`', "").replace(' ', "-").to_lowercase();
                let text = fs::read_to_string(target).unwrap();
                assert!(
                    between(&text, "## ", "\n").any(|heading| slug(heading) == anchor),
                    "{link} in {page:?}"
                );
            }
        }
    }
}

#[test]
fn the_words_example_ranks_words_across_files() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "Pear, PEAR and plum; a pear.").unwrap();
    let mut words = Command::new(program("words"));
    words
        .args(["words/top", "--limit", "1", "--paths"])
        .arg(file.path())
        .arg("--paths")
        .arg(file.path());
    assert_eq!(words.output().unwrap().stdout, b"[{\"word\":\"pear\",\"count\":6}]\n");
}

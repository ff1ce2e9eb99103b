//! The README and the manual hold. Their Rust samples are doctests, by way of `doctests.rs`.

#[path = "../support/mod.rs"]
mod support;

mod layers;
mod page;
#[cfg(unix)]
mod sessions;

use std::fs;
use std::path::Path;
use std::process::Command;

use page::Page;
use support::{ROOT, program};

/// What stands between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

// The samples wrap POSIX programs, which `--check` looks for.
#[cfg(unix)]
#[test]
fn every_toml_sample_passes_serve_check() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sample.toml");
    fs::write(folder.path().join("greetings.py"), "def greet(params): pass\n").unwrap();
    let blocks = Page::all().into_iter().flat_map(|page| page.blocks);
    let samples: Vec<_> = blocks.filter(|block| block.language == "toml").collect();
    assert!(samples.len() >= 6);
    for page::Block { text, .. } in samples {
        fs::write(&file, &text).unwrap();
        let output = Command::new(program("wsp"))
            .arg("--config")
            .arg(&file)
            .args(["serve", "--check"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{text}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_page_with_a_rust_sample_is_among_the_doctests() {
    for Page { name, blocks, .. } in Page::all() {
        if blocks.iter().any(|block| block.language == "rust") {
            assert!(include_str!("doctests.rs").contains(&format!("../../{name}\"")), "{name}");
        }
    }
}

#[test]
fn the_rust_that_a_page_shows_is_the_whole_of_the_program_that_it_runs() {
    for (page, example) in [("README.md", "hello"), ("docs/guides/cli-and-mcp.md", "memo")] {
        let blocks = Page::read(page).blocks.into_iter().filter(|block| block.language == "rust");
        let shown = blocks.map(|block| block.text).collect::<Vec<_>>().join("\n");
        let source = fs::read_to_string(format!("{ROOT}/examples/{example}.rs")).unwrap();
        let code = source.lines().skip_while(|line| line.starts_with("//!") || line.is_empty());
        assert_eq!(shown.lines().collect::<Vec<_>>(), code.collect::<Vec<_>>(), "{page}");
    }
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = Path::new(&page.name);
            let target = if file.is_empty() { here.into() } else { here.with_file_name(file) };
            let has_anchor =
                || Page::read(target.to_str().unwrap()).anchors.iter().any(|own| own == anchor);
            if !(Path::new(ROOT).join(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{link} in {}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_links_to_every_page() {
    let index = Page::read("docs/README.md");
    for page in Page::all() {
        if let Some(name) = page.name.strip_prefix("docs/").filter(|name| *name != "README.md") {
            assert!(index.links.iter().any(|link| link == name), "docs/README.md lacks {name}");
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

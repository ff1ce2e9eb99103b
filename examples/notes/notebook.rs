//! The folder that holds the notes.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use wsp_core::{Context, Error};

/// A name cannot leave the folder, or hide in it.
pub const NAME: &str = r"^[^./\\][^/\\]*$";

pub struct Notebook {
    dir: PathBuf,
}

impl Notebook {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// In the order of the alphabet.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.dir).map(Some).or_else(absent)?.into_iter().flatten() {
            let file = entry?.file_name();
            names.extend(file.to_str().and_then(|file| file.strip_suffix(".md")).map(String::from));
        }
        names.sort();
        Ok(names)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn read(&self, name: &str) -> Result<String, Error> {
        log::debug!("reading {}", self.path(name).display());
        let text = fs::read_to_string(self.path(name)).map(Some).or_else(absent)?;
        text.ok_or_else(|| self.missing(name))
    }

    /// A write that fails leaves the old note whole.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        log::info!("writing {}", self.path(name).display());
        fs::create_dir_all(&self.dir)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.dir)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(self.path(name))?;
        Ok(())
    }

    pub fn delete(&self, name: &str) -> io::Result<()> {
        log::info!("deleting {}", self.path(name).display());
        fs::remove_file(self.path(name))
    }

    pub fn missing(&self, name: &str) -> Error {
        let error = Error::new(404, format!("no note is called '{name}'"));
        let names = self.names().unwrap_or_default();
        match wsp_core::nearest_name(name, names.iter().map(String::as_str)) {
            Some(near) => error.with_field("suggestion", near),
            None => error,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.md"))
    }
}

/// Completes the name of a note.
pub fn names(typed: &str, context: &Context) -> Vec<String> {
    let names = context.state::<Notebook>().ok().and_then(|notebook| notebook.names().ok());
    names.into_iter().flatten().filter(|name| name.starts_with(typed)).collect()
}

fn absent<T>(error: io::Error) -> io::Result<Option<T>> {
    if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) }
}

//! The files that findings point into.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Some bytes of one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Which file.
    pub file: usize,
    /// The first byte or, in a file whose text is missing, the line.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Place {
    pub(crate) fn new(file: usize, bytes: Range<usize>) -> Self {
        let Range { start, end } = bytes;
        Self { file, start, end }
    }

    /// The empty place right after this one.
    pub fn after(self) -> Self {
        Self::new(self.file, self.end..self.end)
    }

    /// From here to the end of `last`, if that comes later in the same file.
    pub(crate) fn to(self, last: Self) -> Self {
        match self.file == last.file {
            true => Self::new(self.file, self.start..self.end.max(last.end)),
            false => self,
        }
    }
}

#[derive(Default)]
struct Source {
    path: PathBuf,
    text: Option<Arc<str>>,
    line_starts: Vec<usize>,
    /// The bytes that start no character, and so count for no column.
    continuations: Vec<usize>,
}

/// Every file that has been read or named, by number.
#[derive(Default)]
pub struct Sources {
    files: Vec<Source>,
    opened: HashMap<PathBuf, usize>,
    missing: HashMap<PathBuf, usize>,
}

impl Sources {
    /// Adds text that is not read from a file. Its lines may end in LF, CR LF or CR.
    pub fn add(&mut self, path: &Path, text: &str) -> usize {
        let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
        let text: String = lines
            .flat_map(|line| match line.strip_suffix('\n') {
                Some(line) => [line.trim_end_matches('\r'), "\n"],
                None => [line, ""],
            })
            .collect();
        let text = text.replace('\r', "\n");
        let later_lines = text.match_indices('\n').map(|(newline, _)| newline + 1);
        self.files.push(Source {
            path: path.to_owned(),
            line_starts: std::iter::once(0).chain(later_lines).collect(),
            continuations: (0..text.len())
                .filter(|&byte| !text.is_char_boundary(byte))
                .collect(),
            text: Some(text.into()),
        });
        self.files.len() - 1
    }

    /// Reads a file, once however it is named: UTF-16 with its mark, or else UTF-8. Comments may
    /// be in any encoding that extends ASCII.
    pub fn open(&mut self, path: &Path) -> io::Result<usize> {
        let identity = path.canonicalize()?;
        if let Some(&file) = self.opened.get(&identity) {
            return Ok(file);
        }
        let (metadata, limit) = (identity.metadata()?, carry_chain_ptx::MAX_BYTES);
        if !metadata.is_file() {
            return Err(io::Error::other("this is not a regular file"));
        } else if metadata.len() > limit as u64 {
            return Err(io::Error::other(format!(
                "this is over the limit of {} MiB",
                limit >> 20
            )));
        }
        let bytes = fs::read(&identity)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // NVRTC hands out its PTX with the final zero of a C string, and DOS tools add a Ctrl-Z.
        let text = text.trim_end_matches(['\0', '\u{1a}']);
        if text.contains('\0') {
            return Err(io::Error::other(
                "this is binary, UTF-32, or UTF-16 without a byte order mark: save it as UTF-8 text",
            ));
        }
        let file = self.add(path, text);
        self.opened.insert(identity, file);
        Ok(file)
    }

    /// The code on a line of `path`, which may be relative to the folder of the file `beside`.
    pub(crate) fn line_of(&mut self, path: &Path, line: usize, beside: usize) -> Place {
        if !self.missing.contains_key(path) {
            let neighbour = self.path(beside).with_file_name("").join(path);
            let file = self.open(path).or_else(|_| self.open(&neighbour));
            if let Some(place) = file.ok().and_then(|file| self.code_on(file, line)) {
                return place;
            }
            self.missing.insert(path.to_owned(), self.files.len());
            self.files.push(Source {
                path: path.to_owned(),
                ..Source::default()
            });
        }
        Place::new(self.missing[path], line..line)
    }

    /// A line without the space around it.
    pub(crate) fn code_on(&self, file: usize, line: usize) -> Option<Place> {
        let Range { start, end } = self.line_bytes(file, line)?;
        let text = self.text(file)?[start..end].trim_end();
        let indent = text.len() - text.trim_start().len();
        Some(Place::new(file, start + indent..start + text.len()))
    }

    /// The bytes of a line, with its end.
    pub fn line_bytes(&self, file: usize, line: usize) -> Option<Range<usize>> {
        let starts = &self.files[file].line_starts;
        let end = starts.get(line).copied().unwrap_or(self.text(file)?.len());
        Some(*starts.get(line.checked_sub(1)?)?..end)
    }

    /// The character of its line at which a place starts, counted from 1.
    pub fn column(&self, place: Place) -> Option<usize> {
        let continuations = &self.files[place.file].continuations;
        let characters = |end| end - continuations.partition_point(|&byte| byte < end);
        let line = self.line_bytes(place.file, self.line(place))?;
        Some(characters(place.start) - characters(line.start) + 1)
    }

    /// As it was first given.
    pub fn path(&self, file: usize) -> &Path {
        &self.files[file].path
    }

    /// `None` for a file that line information names but that could not be read.
    pub fn text(&self, file: usize) -> Option<&Arc<str>> {
        self.files[file].text.as_ref()
    }

    /// The line on which a place starts, counted from 1.
    pub fn line(&self, place: Place) -> usize {
        let source = &self.files[place.file];
        match source.text {
            Some(_) => source
                .line_starts
                .partition_point(|&start| start <= place.start),
            None => place.start,
        }
    }
}

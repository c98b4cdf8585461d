//! Finds the file that an `#include` means.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Sources;

pub struct Includes {
    /// As given with `-I`.
    folders: Vec<PathBuf>,
    /// The files that are being checked, by their last name.
    listed: HashMap<OsString, Vec<usize>>,
    found: HashMap<(usize, String), Option<usize>>,
}

/// What a look at a file's text shows, whichever way its conditions go.
#[derive(Default)]
pub struct Glance {
    pub has_asm: bool,
    pub headers: Vec<usize>,
}

impl Includes {
    pub fn new(sources: &Sources, files: &[usize], folders: &[PathBuf]) -> Self {
        let mut listed: HashMap<_, Vec<_>> = HashMap::new();
        for &file in files {
            let name = sources.path(file).file_name().unwrap_or_default();
            listed.entry(name.to_owned()).or_default().push(file);
        }
        Self {
            folders: folders.to_vec(),
            listed,
            found: HashMap::new(),
        }
    }

    /// `spelling` has its quotes or angle brackets. Failing a compiler's search, it means the one
    /// file being checked whose path ends so.
    pub fn find(&mut self, sources: &mut Sources, from: usize, spelling: &str) -> Option<usize> {
        *self
            .found
            .entry((from, spelling.to_owned()))
            .or_insert_with(|| {
                let name = spelling.trim_matches(['"', '<', '>']).replace('\\', "/");
                let beside = spelling
                    .starts_with('"')
                    .then(|| sources.path(from).with_file_name(""));
                let mut folders = beside.iter().chain(&self.folders);
                folders
                    .find_map(|folder| sources.open(&folder.join(&name)).ok())
                    .or_else(|| {
                        let namesakes = self.listed.get(Path::new(&name).file_name()?)?.iter();
                        let mut fitting =
                            namesakes.filter(|&&file| sources.path(file).ends_with(&name));
                        // `<math.h>` is the system's, whatever the project has.
                        let is_own =
                            beside.is_some() || name.contains('/') || name.ends_with(".cuh");
                        fitting
                            .next()
                            .copied()
                            .filter(|_| is_own && fitting.next().is_none())
                    })
            })
    }

    /// Of `files` and of all that they may include.
    pub fn glance(&mut self, sources: &mut Sources, files: &[usize]) -> HashMap<usize, Glance> {
        let (mut glances, mut waiting) = (HashMap::new(), files.to_vec());
        while let Some(file) = waiting.pop() {
            if glances.contains_key(&file) {
                continue;
            }
            let text = sources.text(file).cloned().unwrap_or_default();
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let mut has_asm = text.match_indices("asm").any(|(start, _)| {
                let (before, after) = (
                    text[..start].trim_end_matches('_'),
                    text[start + 3..].trim_start_matches('_'),
                );
                !before.ends_with(is_word) && !after.starts_with(is_word)
            });
            let mut headers = Vec::new();
            for line in text.lines() {
                let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
                let name = directive
                    .trim_start()
                    .strip_prefix("include")
                    .unwrap_or_default()
                    .trim_start();
                // A macro may name any header.
                has_asm |= name.starts_with(|c: char| c.is_ascii_uppercase());
                let end = name.match_indices(['"', '>']).find(|found| found.0 > 0);
                headers.extend(end.and_then(|end| self.find(sources, file, &name[..=end.0])));
            }
            waiting.extend(&headers);
            glances.insert(file, Glance { has_asm, headers });
        }
        glances
    }
}

/// The files that have asm in them, or include one that has.
pub fn with_asm(glances: &HashMap<usize, Glance>) -> HashSet<usize> {
    let mut includers: HashMap<usize, Vec<usize>> = HashMap::new();
    for (&file, glance) in glances {
        glance
            .headers
            .iter()
            .for_each(|&header| includers.entry(header).or_default().push(file));
    }
    let mut waiting = Vec::from_iter(glances.iter().filter(|it| it.1.has_asm).map(|it| *it.0));
    let mut found = HashSet::new();
    while let Some(file) = waiting.pop() {
        found.insert(file);
        waiting.extend(includers.remove(&file).unwrap_or_default());
    }
    found
}

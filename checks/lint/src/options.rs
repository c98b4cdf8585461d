//! What a build tells the preprocessor.

use std::path::PathBuf;
use std::str::FromStr;

/// A compiler's `-I` and `-D`.
#[derive(Default)]
pub struct Options {
    /// Where else `#include` looks, in order.
    pub folders: Vec<PathBuf>,
    /// The macros that every C++ file starts with.
    pub definitions: Vec<Definition>,
}

/// `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
#[derive(Clone)]
pub struct Definition {
    head: String,
    value: String,
}

impl Definition {
    pub(crate) fn directive(&self) -> String {
        // The empty line ends a value that ends in a backslash.
        format!("#define {} {}\n\n", self.head, self.value)
    }
}

impl FromStr for Definition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (head, value) = text.split_once('=').unwrap_or((text, "1"));
        let name = match head.split_once('(') {
            Some((name, parameters)) if parameters.ends_with(')') => name,
            _ => head,
        };
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_name {
            Err("write NAME or NAME=VALUE, where NAME is a name of C++")
        } else if text.contains(['\n', '\r']) {
            Err("a definition must be on one line")
        } else {
            Ok(Self {
                head: head.to_owned(),
                value: value.to_owned(),
            })
        }
    }
}

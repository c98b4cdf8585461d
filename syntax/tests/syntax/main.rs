//! Tests of the language.

mod meaning;

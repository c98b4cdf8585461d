//! Tests of the language.

mod across;
mod arrays;
mod meaning;
mod refusals;
mod signed;
mod towers;
mod types;

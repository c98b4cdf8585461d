//! Tests of the language.

mod arrays;
mod meaning;
mod refusals;
mod signed;
mod towers;
mod types;

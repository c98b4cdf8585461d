//! Places in the input, and faults at them.

/// A half-open stretch of the input: bytes of a text, or positions in a macro's tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first position.
    pub start: usize,
    /// One past the last position.
    pub end: usize,
}

/// A fault in a spec, on the tokens that cause it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What to underline.
    pub span: Span,
    /// The cause, and how to fix it.
    pub message: String,
}

impl Span {
    /// The least span that holds this one and `last`.
    pub fn to(self, last: Self) -> Self {
        let start = self.start.min(last.start);
        let end = self.end.max(last.end);
        Self { start, end }
    }
}

impl Error {
    /// An error on `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { span, message }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Vec<Error> {
    fn from(error: Error) -> Self {
        vec![error]
    }
}

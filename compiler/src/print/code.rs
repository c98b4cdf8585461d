//! Indented lines.

/// The width at which a list goes on to another line.
const WIDTH: usize = 96;

#[derive(Default)]
pub struct Code {
    lines: Vec<(usize, String)>,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, text: impl Into<String>) {
        self.lines.push((self.depth, text.into()));
    }

    pub fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// Adds a line, and indents those that follow.
    pub fn open(&mut self, text: impl Into<String>) {
        self.line(text);
        self.depth += 1;
    }

    /// Ends the indentation of [`Self::open`] with a line.
    pub fn close(&mut self, text: impl Into<String>) {
        self.depth -= 1;
        self.line(text);
    }

    pub fn append(&mut self, other: Self) {
        let deeper = |(depth, text)| (self.depth + depth, text);
        self.lines.extend(other.lines.into_iter().map(deeper));
    }

    /// `items` with commas between them, over as many lines as they need.
    pub fn list(&mut self, before: &str, items: impl IntoIterator<Item: AsRef<str>>, after: &str) {
        let mut line = before.to_owned();
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 && line.len() + item.as_ref().len() > WIDTH {
                self.line(line + ",");
                line = "  ".to_owned();
            } else if position > 0 {
                line += ", ";
            }
            line += item.as_ref();
        }
        self.line(line + after);
    }

    /// With `indent` for each level.
    pub fn indented(&self, indent: &str) -> String {
        let line = |(depth, text): &(usize, String)| {
            let is_flush = text.is_empty() || text.starts_with('#') && !text.starts_with("#[");
            indent.repeat(if is_flush { 0 } else { *depth }) + text + "\n"
        };
        self.lines.iter().map(line).collect()
    }

    /// Everything but the comments, on one line.
    pub fn joined(&self) -> String {
        let lines = self.lines.iter().map(|(_, text)| text.trim_start());
        Vec::from_iter(lines.filter(|text| !text.is_empty() && !text.starts_with("//"))).join(" ")
    }
}

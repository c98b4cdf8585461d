//! Indented lines.

/// The width at which a list goes on to another line.
const WIDTH: usize = 96;

#[derive(Default)]
pub struct Code {
    lines: Vec<Line>,
    depth: usize,
}

struct Line {
    depth: usize,
    text: String,
}

impl Code {
    pub fn line(&mut self, text: impl Into<String>) {
        self.lines.push(Line {
            depth: self.depth,
            text: text.into(),
        });
    }

    pub fn lines(&mut self, text: &str) {
        for line in text.lines() {
            self.line(line);
        }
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
        for mut line in other.lines {
            line.depth += self.depth;
            self.lines.push(line);
        }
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

    /// With `indent` for each level. A directive of C++ stays at the margin.
    pub fn indented(&self, indent: &str) -> String {
        let mut all = String::new();
        for Line { depth, text } in &self.lines {
            let is_directive = text.starts_with('#') && !text.starts_with("#[");
            if !text.is_empty() && !is_directive {
                all += &indent.repeat(*depth);
            }
            all += text;
            all.push('\n');
        }
        all
    }

    /// Everything but the comments, on one line.
    pub fn joined(&self) -> String {
        let lines = self.lines.iter().map(|line| line.text.trim_start());
        let kept = lines.filter(|text| !text.is_empty() && !text.starts_with("//"));
        Vec::from_iter(kept).join(" ")
    }
}

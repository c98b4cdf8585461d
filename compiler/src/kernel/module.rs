//! What every layout shares: the module's head, its parameters and its memory accesses.

use crate::ir::Program;
use carry_chain_syntax::{Error, Length, Shape, Span, Spec};

/// Each target from the oldest that we support, with the first PTX version that knows it.
const TARGETS: [(u32, &str); 19] = [
    (50, "4.0"),
    (52, "4.1"),
    (53, "4.2"),
    (60, "5.0"),
    (61, "5.0"),
    (62, "5.0"),
    (70, "6.0"),
    (72, "6.1"),
    (75, "6.3"),
    (80, "7.0"),
    (86, "7.1"),
    (87, "7.4"),
    (89, "7.8"),
    (90, "7.8"),
    (100, "8.6"),
    (103, "8.8"),
    (110, "9.0"),
    (120, "8.7"),
    (121, "8.8"),
];

/// Lowers a spec whose lengths must all be literals.
pub fn lower_fixed(spec: &Spec) -> Result<Program, Error> {
    let widths = spec
        .operands
        .iter()
        .filter_map(|operand| match &operand.shape {
            Shape::Limbs(length) => Some(length),
            _ => None,
        });
    for length in widths.chain([&spec.limbs]) {
        if let Length::Symbolic(span) = length {
            return Err(Error::new(
                *span,
                "a kernel needs a number here, such as `8`",
            ));
        }
    }
    crate::lower(spec)
}

/// The `.version` and `.target` for `arch`, or else the oldest ones, which every driver takes.
pub fn target(arch: Option<u32>) -> Result<(&'static str, u32), Error> {
    let arch = arch.unwrap_or(TARGETS[0].0);
    let found = TARGETS.iter().find(|target| target.0 == arch);
    found.map(|target| (target.1, arch)).ok_or_else(|| {
        let known = TARGETS.map(|target| format!("sm_{}", target.0)).join(", ");
        let message = format!("sm_{arch} is not a known target; choose one of {known}");
        Error::new(Span::default(), message)
    })
}

/// An array in global memory, with a row for each number.
pub struct Column {
    /// The kernel's parameter that points to it.
    pub parameter: String,
    /// Whether a row is one byte, as for a `bool`.
    pub is_byte: bool,
    /// Words in a row.
    pub words: usize,
}

impl Column {
    /// Bytes in a row.
    pub fn stride(&self) -> usize {
        if self.is_byte { 1 } else { 4 * self.words }
    }

    /// The loads or the stores of `registers` at the address in `pointer`, with the widest vectors
    /// that the row's size allows if the column is `aligned`.
    pub fn access(
        &self,
        store: bool,
        pointer: &str,
        registers: &[String],
        aligned: bool,
    ) -> Vec<String> {
        let fits = |width: &usize| aligned && self.words.is_multiple_of(*width);
        let width = [4, 2].into_iter().find(fits).unwrap_or(1);
        let access = |(index, group): (usize, &[String])| {
            let address = format!("[{pointer}+{}]", 4 * width * index);
            let (kind, data) = match group {
                [register] if self.is_byte => ("u8".to_owned(), register.clone()),
                [register] => ("u32".to_owned(), register.clone()),
                _ => (format!("v{width}.u32"), format!("{{{}}}", group.join(", "))),
            };
            if store {
                format!("st.global.{kind} {address}, {data};")
            } else {
                format!("ld.global.{kind} {data}, {address};")
            }
        };
        registers.chunks(width).enumerate().map(access).collect()
    }
}

/// The columns of the results and of the operands of a program with one row for each thread.
pub fn columns(spec: &Spec, program: &Program, name: &str) -> (Vec<Column>, Vec<Column>) {
    let column = |parameter, shape: &Shape, words| Column {
        parameter,
        is_byte: *shape == Shape::Bool,
        words,
    };
    let results = (spec
        .result_shapes()
        .iter()
        .zip(&program.results)
        .enumerate())
    .map(|(index, (shape, result))| {
        column(format!("{name}_out{index}"), shape, result.words().len())
    })
    .collect();
    let operands = (spec.operands.iter().zip(&program.operands))
        .map(|(declared, operand)| {
            let parameter = format!("{name}_in_{}", operand.name);
            column(parameter, &declared.shape, operand.storage.words().len())
        })
        .collect();
    (results, operands)
}

/// A module with one entry.
pub struct Module<'a> {
    /// Comment lines.
    pub header: &'a [String],
    /// The PTX version and the target's number.
    pub target: (&'a str, u32),
    /// The entry's name.
    pub name: &'a str,
    /// The results, then the operands.
    pub columns: Vec<&'a Column>,
    /// What stands between the parameters and the body, such as `.maxntid`.
    pub directives: Vec<String>,
    /// The entry's body.
    pub lines: Vec<String>,
}

impl Module<'_> {
    /// The module's text, or an error if its name cannot be an entry's.
    pub fn print(&self) -> Result<String, Error> {
        let name = self.name;
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || name == "_" || name == "WARP_SZ" {
            let message =
                format!("{name:?} cannot name a kernel; use ASCII letters, digits and `_`");
            return Err(Error::new(Span::default(), message));
        }
        let mut text = String::new();
        for line in self.header {
            // ptxas refuses anything but ASCII, even in a comment.
            let ascii: String = line
                .chars()
                .map(|c| if c.is_ascii() { c } else { '?' })
                .collect();
            text += &format!("// {ascii}\n");
        }
        let (version, arch) = self.target;
        text += &format!(".version {version}\n.target sm_{arch}\n.address_size 64\n\n");
        let (tables, lines): (Vec<_>, Vec<_>) =
            (self.lines.iter()).partition(|line| line.starts_with(".global "));
        for table in tables {
            text += &format!("{table}\n\n");
        }
        text += &format!(".visible .entry {name}(\n");
        for column in &self.columns {
            text += &format!("    .param .u64 {},\n", column.parameter);
        }
        text += &format!("    .param .u64 {name}_count\n)\n");
        for directive in &self.directives {
            text += &format!("{directive}\n");
        }
        text += "{\n";
        for line in lines {
            text += if line.is_empty() { "" } else { "    " };
            text += line;
            text += "\n";
        }
        Ok(text + "}\n")
    }
}

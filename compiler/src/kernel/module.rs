//! What every layout shares: the module's head, its parameters and its memory accesses.

use super::{BLOCK, Kernel};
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

/// Lanes in a warp.
pub const WARP: u32 = 32;

/// The oldest version and target with the `.sync` forms of the warp's instructions.
pub const WARP_TARGET: (&str, u32) = ("6.0", 50);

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

    /// Words in the widest access that the row's size allows, which is 1 unless it is `aligned`.
    pub fn width(&self, aligned: bool) -> usize {
        let fits = |width: &usize| aligned && self.words.is_multiple_of(*width);
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// The register that [`Self::point`] sets.
    pub fn pointer(&self) -> String {
        format!("%{}_at", self.parameter)
    }

    /// Declares [`Self::pointer`], and points it at the row in the register `row`, or at the first.
    pub fn point(&self, row: Option<&str>) -> Vec<String> {
        let pointer = self.pointer();
        let mut lines = vec![String::new(), format!(".reg .u64 {pointer};")];
        lines.extend(self.locate(&pointer, row));
        lines
    }

    /// Points `pointer` at the row in the register `row`, or at the first.
    pub fn locate(&self, pointer: &str, row: Option<&str>) -> Vec<String> {
        let stride = self.stride();
        let mut lines = vec![
            format!("ld.param.u64 {pointer}, [{}];", self.parameter),
            format!("cvta.to.global.u64 {pointer}, {pointer};"),
        ];
        lines.extend(row.map(|row| format!("mad.lo.u64 {pointer}, {row}, {stride}, {pointer};")));
        lines
    }

    /// One load or store of `registers` at `address`.
    pub fn transfer(&self, store: bool, address: &str, registers: &[String]) -> String {
        let (kind, data) = vector(registers);
        let kind = if self.is_byte { "u8" } else { &kind };
        if store {
            format!("st.global.{kind} {address}, {data};")
        } else {
            format!("ld.global.{kind} {data}, {address};")
        }
    }

    /// The loads or the stores of `registers` at the address in `pointer`, `width` words in each.
    pub fn access(
        &self,
        store: bool,
        pointer: &str,
        registers: &[String],
        width: usize,
    ) -> Vec<String> {
        let access = |(index, unit)| {
            self.transfer(store, &format!("[{pointer}+{}]", 4 * width * index), unit)
        };
        registers.chunks(width).enumerate().map(access).collect()
    }
}

/// The type and the operand of an access to one, two or four registers.
pub fn vector(registers: &[String]) -> (String, String) {
    match registers {
        [register] => ("u32".to_owned(), register.clone()),
        _ => (
            format!("v{}.u32", registers.len()),
            format!("{{{}}}", registers.join(", ")),
        ),
    }
}

/// The lines of `text`.
pub fn text_lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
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
    /// The kernel, in which `lanes` threads share each row.
    pub fn kernel(&self, lanes: u32) -> Result<Kernel, Error> {
        Ok(Kernel {
            ptx: self.print()?,
            name: self.name.to_owned(),
            block: BLOCK,
            rows_per_block: BLOCK / lanes,
        })
    }

    /// The module's text, or an error if its name cannot be an entry's.
    fn print(&self) -> Result<String, Error> {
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

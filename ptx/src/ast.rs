//! The syntax tree. Opcodes, modifiers, types and spaces are text without their dots, so that
//! instructions which nothing here knows can still be read. Lines are counted from 1.

use std::fmt::{self, Display};
use std::ops::Range;

/// A whole PTX file. Debug sections are skipped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// `.version`, as major and minor.
    pub version: Option<(u32, u32)>,
    /// The words of `.target`, such as `sm_90` and `debug`.
    pub target: Vec<String>,
    /// `.address_size`.
    pub address_size: Option<u32>,
    /// `.file` directives, as index and path.
    pub files: Vec<(u32, String)>,
    /// Variables outside any function.
    pub variables: Vec<Variable>,
    /// Kernels and functions, prototypes included, in the order of the text.
    pub functions: Vec<Function>,
    /// The comments outside function bodies, as line and text.
    pub comments: Vec<(u32, String)>,
}

impl Module {
    /// The kernels that have a body.
    pub fn entries(&self) -> impl Iterator<Item = &Function> {
        let is_kernel = |function: &&Function| function.is_entry && function.body.is_some();
        self.functions.iter().filter(is_kernel)
    }

    /// The kernel or function of this name that has a body.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let mut functions = self.functions.iter();
        functions.find(|function| function.name == name && function.body.is_some())
    }

    /// The path that a [`Position`] refers to.
    pub fn file(&self, index: u32) -> Option<&str> {
        let file = self.files.iter().find(|file| file.0 == index);
        file.map(|file| file.1.as_str())
    }
}

/// An `.entry` or a `.func`.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// As written, so possibly mangled.
    pub name: String,
    /// Where its header starts.
    pub line: u32,
    /// Whether it is a kernel.
    pub is_entry: bool,
    /// The list before the name.
    pub returns: Vec<Variable>,
    /// The list after the name.
    pub parameters: Vec<Variable>,
    /// Such as `.maxntid 256, 1, 1`.
    pub directives: Vec<Directive>,
    /// Without its outer braces. A prototype has none.
    pub body: Option<Vec<Statement>>,
}

/// One declared name. `.reg .u32 a, b;` gives two.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    /// For `%r<9>`, this is `%r`.
    pub name: String,
    /// Where it is declared.
    pub line: u32,
    /// `reg`, `param`, `local`, `shared`, `global`, `const`...
    pub space: String,
    /// `u32`, `b8`, `pred`...
    pub ty: String,
    /// The 4 of `.v4`.
    pub vector: Option<u32>,
    /// The variable's own `.align`, never that of what a `.ptr` points to.
    pub align: Option<u64>,
    /// Every other word, such as `extern` and `ptr`.
    pub attributes: Vec<String>,
    /// The 9 of `%r<9>`, which declares `%r0` to `%r8`.
    pub count: Option<u32>,
    /// Array lengths, with `None` for `[]`.
    pub dimensions: Vec<Option<u64>>,
    /// What follows `=`. Braces give an [`Operand::Vector`].
    pub initializer: Option<Operand>,
}

impl Variable {
    /// The bytes in one scalar of its type, if that is a sized type.
    pub fn element_size(&self) -> Option<u64> {
        match self.ty.as_str() {
            "b8" | "u8" | "s8" => Some(1),
            "b16" | "u16" | "s16" | "f16" | "bf16" => Some(2),
            "b32" | "u32" | "s32" | "f32" | "f16x2" | "bf16x2" => Some(4),
            "b64" | "u64" | "s64" | "f64" => Some(8),
            "b128" => Some(16),
            _ => None,
        }
    }

    /// The bytes in the whole variable, if its type and lengths say.
    pub fn size(&self) -> Option<u64> {
        let element = self.element_size()? * u64::from(self.vector.unwrap_or(1));
        let mut lengths = self.dimensions.iter();
        lengths.try_fold(element, |size, length| size.checked_mul((*length)?))
    }
}

/// One step of a body, with its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// Where it starts.
    pub line: u32,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// What it is.
    pub kind: StatementKind,
}

/// A body is a flat list: braces are statements, since an asm template need not balance them.
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// `@p add.cc.u32 d, a, b;`
    Instruction(Instruction),
    /// `.reg .u32 t;`
    Declaration(Variable),
    /// `name:`
    Label(String),
    /// `{`
    Open,
    /// `}`
    Close,
    /// `.loc`, which holds until the next one.
    Location(Location),
    /// Trimmed, without `//` or `/* */`. One beside or inside a statement follows it.
    Comment(String),
    /// `.pragma`, `.callprototype`, `.calltargets` or `.branchtargets`.
    Directive(Directive),
}

/// A directive that is kept as text.
#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    /// Without its dot.
    pub name: String,
    /// Its tokens, without commas.
    pub arguments: Vec<String>,
}

/// What a `.loc` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Where the code was written.
    pub position: Position,
    /// The call that was inlined. An earlier `.loc` at that position may name its caller in turn.
    pub inlined_at: Option<Position>,
}

/// A place in the source that the PTX was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// For [`Module::file`].
    pub file: u32,
    /// 0 if unknown.
    pub line: u32,
    /// 0 if unknown.
    pub column: u32,
}

/// An instruction, known or not.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// `@p` or `@!p`.
    pub guard: Option<Guard>,
    /// The `madc` of `madc.hi.cc.u32`.
    pub opcode: String,
    /// Its `hi`, `cc` and `u32`.
    pub modifiers: Vec<String>,
    /// In the order written.
    pub operands: Vec<Operand>,
}

impl Instruction {
    /// Whether it has this modifier, given without its dot.
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|own| own == modifier)
    }

    /// The opcode with its modifiers, as in `madc.hi.cc.u32`.
    pub fn mnemonic(&self) -> String {
        let modifiers = self.modifiers.iter();
        modifiers.fold(self.opcode.clone(), |text, modifier| text + "." + modifier)
    }
}

/// The predicate that an instruction runs under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The register's name.
    pub predicate: String,
    /// Whether it runs when the register is false.
    pub negated: bool,
}

/// An operand, or part of an initialiser.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, variable, label or function. Also `%tid.x`, `%0` and the sink `_`.
    Name(String),
    /// A constant expression's value, wrapped to 64 bits: `-1` is `u64::MAX`.
    Integer(u64),
    /// As written: `0f3F800000`, `-1.5`.
    Float(String),
    /// `!p`
    Not(String),
    /// `d|p`
    Pair(String, String),
    /// `name+8`
    Offset(String, i64),
    /// `generic(name)+8`, in an initialiser.
    Generic(String, i64),
    /// `[base+8]`, `[base]` or `[8]`.
    Address {
        /// A register or a variable.
        base: Option<String>,
        /// In bytes.
        offset: i64,
    },
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// The `(a, b)` of a call.
    List(Vec<Operand>),
    /// A form that is given no meaning, such as a texture's `[t, {x, y}]` or a template's `[%1+%2]`.
    Other {
        /// As written.
        text: String,
        /// The names in it.
        names: Vec<String>,
    },
}

impl Operand {
    /// The name, if it is nothing more.
    pub fn as_name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Every name in it, in order.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Integer(_) | Self::Float(_) => Vec::new(),
            Self::Name(name) | Self::Not(name) | Self::Offset(name, _) | Self::Generic(name, _) => {
                vec![name]
            }
            Self::Pair(first, second) => vec![first, second],
            Self::Address { base, .. } => base.as_deref().into_iter().collect(),
            Self::Vector(items) | Self::List(items) => items.iter().flat_map(Self::names).collect(),
            Self::Other { names, .. } => names.iter().map(String::as_str).collect(),
        }
    }

    pub(crate) fn rename(&mut self, change: &mut impl FnMut(&mut String)) {
        match self {
            Self::Integer(_) | Self::Float(_) => {}
            Self::Name(name) | Self::Not(name) | Self::Offset(name, _) | Self::Generic(name, _) => {
                change(name);
            }
            Self::Pair(first, second) => [first, second].into_iter().for_each(change),
            Self::Address { base, .. } => base.iter_mut().for_each(change),
            Self::Vector(items) | Self::List(items) => {
                items.iter_mut().for_each(|item| item.rename(change));
            }
            Self::Other { names, .. } => names.iter_mut().for_each(change),
        }
    }
}

fn commas(operands: &[Operand]) -> String {
    let texts: Vec<_> = operands.iter().map(Operand::to_string).collect();
    texts.join(", ")
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(text) | Self::Float(text) | Self::Other { text, .. } => f.write_str(text),
            Self::Integer(value) => match *value as i64 {
                small @ -0xffff..=0xffff => write!(f, "{small}"),
                _ => write!(f, "{value:#x}"),
            },
            Self::Not(name) => write!(f, "!{name}"),
            Self::Pair(first, second) => write!(f, "{first}|{second}"),
            Self::Offset(name, offset) => write!(f, "{name}+{offset}"),
            Self::Generic(name, offset) => write!(f, "generic({name})+{offset}"),
            Self::Address { base, offset } => match (base, offset) {
                (Some(base), 0) => write!(f, "[{base}]"),
                (Some(base), _) => write!(f, "[{base}+{offset}]"),
                (None, _) => write!(f, "[{offset}]"),
            },
            Self::Vector(items) => write!(f, "{{{}}}", commas(items)),
            Self::List(items) => write!(f, "({})", commas(items)),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Guard { predicate, negated }) = &self.guard {
            write!(f, "@{}{predicate} ", if *negated { "!" } else { "" })?;
        }
        let gap = if self.operands.is_empty() { "" } else { " " };
        write!(f, "{}{gap}{};", self.mnemonic(), commas(&self.operands))
    }
}

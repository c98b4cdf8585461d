//! A checked spec: a typed graph of operations, with `let`s and tuples resolved away.

use num_bigint::{BigInt, BigUint};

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
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        let (start, end) = (self.start, last.end);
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

/// A formula, with everything that says how to compile it.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The spec on one line, without bindings. It parses to the same spec and is safe in a comment.
    pub text: String,
    /// N, in limbs of `limb_bits`.
    pub limbs: Length,
    /// Where N is written.
    pub limbs_span: Span,
    /// Each distinct symbolic length, with its spelling.
    pub symbols: Vec<(Span, String)>,
    /// 32 or 64.
    pub limb_bits: u32,
    /// What follows `mod`, or the operand of `prepare`.
    pub modulus: Option<Modulus>,
    /// Where the modulus is written, if there is one.
    pub modulus_span: Span,
    /// Residues come in and go out multiplied by R.
    pub montgomery: bool,
    /// A `bool` follows the one result, and says that its exact value did not fit.
    pub carry_out: bool,
    /// The most limbs (of `limb_bits`) of one chain in one statement.
    pub split: Option<u32>,
    /// No instruction may use the carry flag.
    pub flag_free: bool,
    /// In order of first use; a modulus counts where it is written.
    pub operands: Vec<Operand>,
    /// Only what the results need, each distinct operation once, arguments before their users.
    pub nodes: Vec<Node>,
    /// The `for` loops, outer ones before those inside them.
    pub loops: Vec<Loop>,
    /// The results, without the flag of `carry_out`. Empty for `prepare`.
    pub results: Vec<NodeId>,
}

/// A count of limbs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// Written as a number.
    Literal(u32),
    /// Known only to the host compiler, such as a const generic. One spelling has one span.
    Symbolic(Span),
}

/// What residues are taken modulo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Modulus {
    /// At least 2, and no wider than N limbs.
    Constant(BigUint),
    /// An index into [`Spec::operands`].
    Operand(usize),
}

/// An input.
#[derive(Clone, Debug)]
pub struct Operand {
    /// As the user spelled it, without `r#`.
    pub name: String,
    /// Its first use.
    pub span: Span,
    /// How it is stored.
    pub shape: Shape,
    /// It must be below the modulus, and is scaled under `montgomery`.
    pub is_residue: bool,
    /// The host-language expression after `name =`.
    pub binding: Option<Span>,
}

/// How an operand or a result is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One byte in memory, 0 or 1.
    Bool,
    /// A `u32`.
    Word,
    /// Limbs of [`Spec::limb_bits`], least significant first.
    Limbs(Length),
    /// A modulus of N limbs with what `prepare` derives from it.
    Prepared,
}

/// An index into [`Spec::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub usize);

/// An index into [`Spec::loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub usize);

/// One step of the formula.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it computes.
    pub op: Op,
    /// What it gives.
    pub kind: Kind,
    /// Its operator, method name or literal.
    pub span: Span,
    /// The innermost loop in which its value can change; it is evaluated once in each pass of that
    /// loop. For [`Op::AfterLoop`], the loop around that loop.
    pub scope: Option<LoopId>,
}

/// The type of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// True or false.
    Bool,
    /// An exact integer.
    Integer,
    /// A residue, always meant by its plain value.
    Residue,
}

/// An operation. Conversions are explicit, so both sides of a binary operation have one [`Kind`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An index into [`Spec::operands`]. A modulus that is an operand is an integer.
    Operand(usize),
    /// A constant of any kind: 0 or 1 for a `bool`, and not yet reduced for a residue.
    Literal(BigInt),
    /// An operation on one value.
    Unary(Unary, NodeId),
    /// An operation on two values. `a > b` is `b < a`, and `a <= b` is `!(b < a)`.
    Binary(Binary, NodeId, NodeId),
    /// A condition, the value if it holds, and the value if not.
    Select(NodeId, NodeId, NodeId),
    /// A loop's variable, by its index, at the start of a pass.
    InLoop(LoopId, usize),
    /// A loop's variable after the last pass. It comes after every node that the loop uses.
    AfterLoop(LoopId, usize),
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of an integer or a residue.
    Negate,
    /// Logical on a `bool`, `-x - 1` on an integer.
    Not,
    /// A `bool` as the integer or residue 0 or 1.
    FromBool,
    /// An integer modulo 2^(bits of N limbs), as in `let mut`.
    Wrap,
    /// `.bit_len()`
    BitLen,
    /// `.count_ones()`
    CountOnes,
    /// `.trailing_zeros()`
    TrailingZeros,
    /// `.isqrt()`
    Isqrt,
    /// `residue(E)`
    Residue,
    /// `.half()`
    Half,
    /// `.inv()`
    Inverse,
    /// `.sqrt()`
    Sqrt,
    /// `.is_square()`
    IsSquare,
    /// `.to_montgomery()`
    ToMontgomery,
    /// `.from_montgomery()`
    FromMontgomery,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Remainder,
    /// `<<`
    ShiftLeft,
    /// `>>`
    ShiftRight,
    /// `&` on integers or `bool`s, and `&&`.
    And,
    /// `|` on integers or `bool`s, and `||`.
    Or,
    /// `^` on integers or `bool`s.
    Xor,
    /// `==` on integers or residues.
    Equal,
    /// `<` on integers.
    Less,
    /// `.min()`
    Min,
    /// `.max()`
    Max,
    /// `.gcd()`
    Gcd,
    /// `.pow()`: a residue to the power of an integer.
    Power,
}

/// `for _ in 0..count { .. }`
#[derive(Clone, Debug)]
pub struct Loop {
    /// An integer.
    pub count: NodeId,
    /// The `let mut`s that the body assigns.
    pub variables: Vec<LoopVariable>,
}

/// A value that goes from one pass of a loop to the next. An integer is already wrapped.
#[derive(Clone, Copy, Debug)]
pub struct LoopVariable {
    /// Before the first pass.
    pub initial: NodeId,
    /// At the end of a pass.
    pub next: NodeId,
}

impl Spec {
    /// The node that `id` names.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    /// Whether this is `prepare m over N limbs`.
    pub fn is_prepare(&self) -> bool {
        self.results.is_empty()
    }

    /// The count of 32-bit words in `length` limbs, unless it is symbolic.
    pub fn words(&self, length: &Length) -> Option<usize> {
        match length {
            Length::Literal(limbs) => Some((limbs * (self.limb_bits / 32)) as usize),
            Length::Symbolic(_) => None,
        }
    }

    /// `length` as it is written.
    pub fn spelling(&self, length: &Length) -> String {
        match length {
            Length::Literal(limbs) => limbs.to_string(),
            Length::Symbolic(span) => {
                let symbol = self.symbols.iter().find(|symbol| symbol.0 == *span);
                symbol.expect("a length of this spec").1.clone()
            }
        }
    }

    /// How each result is stored, the flag of `carry_out` included.
    pub fn result_shapes(&self) -> Vec<Shape> {
        if self.is_prepare() {
            return vec![Shape::Prepared];
        }
        let shape = |&id| match self.node(id) {
            node if node.kind == Kind::Bool => Shape::Bool,
            Node {
                op: Op::Unary(Unary::BitLen | Unary::CountOnes | Unary::TrailingZeros, _),
                ..
            } => Shape::Word,
            _ => Shape::Limbs(self.limbs.clone()),
        };
        let flag = self.carry_out.then_some(Shape::Bool);
        self.results.iter().map(shape).chain(flag).collect()
    }

    /// The nodes that `id` reads; for a loop's variable, those that the loop reads to make it.
    pub fn arguments(&self, id: NodeId) -> Vec<NodeId> {
        match self.node(id).op {
            Op::Operand(_) | Op::Literal(_) | Op::InLoop(..) => vec![],
            Op::Unary(_, x) => vec![x],
            Op::Binary(_, x, y) => vec![x, y],
            Op::Select(condition, x, y) => vec![condition, x, y],
            Op::AfterLoop(LoopId(index), _) => {
                let Loop { count, variables } = &self.loops[index];
                let ends = variables.iter().flat_map(|v| [v.initial, v.next]);
                ends.chain([*count]).collect()
            }
        }
    }
}

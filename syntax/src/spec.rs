//! A checked spec: a typed graph of operations. Variables, tuples, arrays and functions are
//! resolved away, and show only in how operands and results are grouped.

use std::ops::Range;

use num_bigint::{BigInt, BigUint};

use crate::{Across, Kind, Loop, LoopId, Node, NodeId, Op, Span, Unary};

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
    /// Results that have limbs, and each `let mut`, are two's complement.
    pub signed: bool,
    /// Residues may go out as anything below [`Spec::lazy_bound`].
    pub lazy: bool,
    /// No branch and no address may depend on an operand that is not [`Operand::public`].
    pub constant_time: bool,
    /// It is a formula of a type with `lanes K`. Its text does not say so.
    pub lanes: Option<u32>,
    /// Numbers come in and go out as the host's own integers: see [`Spec::native_type`].
    /// Limbs are then 64 bits, and each number has one or two.
    pub native: bool,
    /// What each `adjoin` adds, in order.
    pub tower: Vec<Generator>,
    /// In order of first use; a modulus and a key count where they are written.
    pub operands: Vec<Operand>,
    /// Only what the results need, each distinct operation once, arguments before their users.
    pub nodes: Vec<Node>,
    /// The `for` loops, outer ones before those inside them.
    pub loops: Vec<Loop>,
    /// What [`Op::Lookup`] reads. For residues these are plain values, not yet reduced.
    pub tables: Vec<Vec<BigInt>>,
    /// Every scalar of every result, without the flag of `carry_out`. Empty for `prepare`.
    pub results: Vec<NodeId>,
    /// How `results` are grouped into what the user gets.
    pub outputs: Vec<Output>,
    /// Set if a result takes in other rows. The formula above is then what a batch of one row gives.
    pub across: Option<Box<Across>>,
}

/// `adjoin name.pow(degree) = value`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator {
    /// As the user spelled it.
    pub name: String,
    /// At least 2.
    pub degree: usize,
    /// Plain coefficients, in the order of storage, up to the highest power of this generator that it
    /// has. So unless it mentions the generator, it is a member of the tower below.
    pub value: Vec<BigInt>,
}

/// A result as the user sees it. An array is stored as its elements' limbs in a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// Its scalars, as indices into [`Spec::results`].
    pub results: Range<usize>,
    /// As [`Operand::dimensions`].
    pub dimensions: Vec<usize>,
    /// As [`Operand::in_extension`].
    pub in_extension: bool,
    /// How each scalar is stored, if not in N limbs: a count of bits is one word, and a sum across
    /// rows may need more.
    pub(crate) own_shape: Option<Shape>,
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
    /// How all of it is stored. An array is its elements' limbs in a row.
    pub shape: Shape,
    /// An array's lengths, outermost first, and empty for a scalar. An array has literal lengths,
    /// and its elements have limbs.
    pub dimensions: Vec<usize>,
    /// From `t: [_]`: it is any number of entries, which all rows share. Everything else here
    /// describes one entry.
    pub is_table: bool,
    /// The last dimension counts the coefficients of a member of [`Spec::tower`].
    pub in_extension: bool,
    /// Each element is two's complement.
    pub signed: bool,
    /// From `63 bits`: each element is unsigned, has N limbs, and must be below 2 to this power.
    pub bits: Option<u32>,
    /// As a residue, each element may be anything below [`Spec::lazy_bound`].
    pub lazy: bool,
    /// It is no secret: [`Spec::constant_time`] does not protect it, nor is it hidden as an exponent.
    pub public: bool,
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

impl Operand {
    /// How many scalars it has.
    pub fn count(&self) -> usize {
        self.dimensions.iter().product()
    }

    /// How one of its scalars is stored.
    pub fn element_shape(&self) -> Shape {
        match self.shape {
            Shape::Limbs(Length::Literal(limbs)) => {
                Shape::Limbs(Length::Literal(limbs / self.count() as u32))
            }
            ref shape => shape.clone(),
        }
    }

    /// The name of each scalar, in the order of storage: `a`, or `s[0]`, `s[1]` and so on.
    pub fn element_names(&self) -> Vec<String> {
        let indexed = |names: Vec<String>, &length: &usize| {
            let row = |name: String| (0..length).map(move |index| format!("{name}[{index}]"));
            names.into_iter().flat_map(row).collect()
        };
        self.dimensions
            .iter()
            .fold(vec![self.name.clone()], indexed)
    }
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

    /// Whether the modulus must be odd, since something divides by 2 or by R.
    pub fn needs_odd_modulus(&self) -> bool {
        let halves = |op: &Op| matches!(op, Op::Unary(Unary::Half | Unary::FromMontgomery, _));
        self.montgomery || self.all_operations().any(halves)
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

    /// The count of 32-bit words in `shape`, with 1 for a `bool`, unless it is symbolic or prepared.
    pub fn shape_words(&self, shape: &Shape) -> Option<usize> {
        match shape {
            Shape::Bool | Shape::Word => Some(1),
            Shape::Limbs(length) => self.words(length),
            Shape::Prepared => None,
        }
    }

    /// The host's integer for one scalar of `shape`, such as `i128`, if the spec is [`Self::native`].
    pub fn native_type(&self, shape: &Shape, signed: bool) -> Option<&'static str> {
        let Shape::Limbs(Length::Literal(limbs @ 1..=2)) = *shape else {
            return None;
        };
        let names = [["u64", "i64"], ["u128", "i128"]][limbs as usize - 1];
        self.native.then_some(names[usize::from(signed)])
    }

    /// How many coefficients a member of the tower has: 1 if there is no `adjoin`.
    pub fn degree(&self) -> usize {
        self.tower.iter().map(|step| step.degree).product()
    }

    /// What a lazy residue in `words` 32-bit words is below: 2p, or all that fits.
    pub fn lazy_bound(modulus: &BigUint, words: usize) -> BigUint {
        (modulus * 2u32).min(BigUint::from(1u32) << (32 * words))
    }

    /// How each of [`Self::outputs`] is stored, and then the flag of `carry_out`.
    pub fn result_shapes(&self) -> Vec<Shape> {
        if self.is_prepare() {
            return vec![Shape::Prepared];
        }
        let shape = |output: &Output| match self.scalar_shape(output) {
            Shape::Limbs(Length::Literal(limbs)) => {
                Shape::Limbs(Length::Literal(limbs * output.results.len() as u32))
            }
            shape => shape,
        };
        let flag = self.carry_out.then_some(Shape::Bool);
        self.outputs.iter().map(shape).chain(flag).collect()
    }

    /// How each scalar of `output` is stored.
    pub fn scalar_shape(&self, output: &Output) -> Shape {
        match self.node(self.results[output.results.start]).kind {
            Kind::Bool => Shape::Bool,
            _ => output
                .own_shape
                .clone()
                .unwrap_or(Shape::Limbs(self.limbs.clone())),
        }
    }

    /// The nodes that `id` reads; for a loop's variable, those that the loop reads to make it.
    pub fn arguments(&self, id: NodeId) -> Vec<NodeId> {
        match self.node(id).op {
            Op::AfterLoop(LoopId(index), _) => {
                let Loop { count, variables } = &self.loops[index];
                let ends = variables.iter().flat_map(|v| [v.initial, v.next]);
                ends.chain([*count]).collect()
            }
            ref op => op.arguments(),
        }
    }
}

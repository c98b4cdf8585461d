//! Walks the formula, choosing for each step between exact, wrapped and modular arithmetic.

use carry_chain_syntax::{Binary, Error, Kind, Modulus, NodeId, Op, Shape, Spec, Unary};

use super::montgomery::Ring;
use super::number::{Number, Numbers};
use super::prepared;
use super::width::Width;
use crate::ir::Builder;
use crate::ir::{Array, ArrayId, Family, Program, Storage, Word};

const MAX_WORDS: usize = 4096;

#[derive(Clone)]
enum Lowered {
    /// A `bool`: all ones or 0.
    Mask(Word),
    Number(Number),
}

struct Formula<'a> {
    n: Numbers<'a>,
    /// N
    width: Width,
    operands: Vec<Lowered>,
    nodes: Vec<Lowered>,
    /// R mod m, once a literal has needed it.
    one: Option<Number>,
    /// The arrays of operands and results, which no other result may have.
    taken: Vec<ArrayId>,
}

/// The program for `spec`, with its flags not yet placed.
pub fn lower(spec: &Spec) -> Result<Program, Error> {
    if spec.modulus.is_some() && !spec.montgomery && !spec.is_prepare() {
        let message = "with a length that is not a literal, `mod` needs the item `montgomery`: add it, or write each length as a number";
        return Err(Error::new(spec.modulus_span, message));
    }
    let mut b = Builder::default();
    let mut formula = Formula {
        n: Numbers { b: &mut b, spec },
        width: Width::of(spec, &spec.limbs),
        operands: Vec::new(),
        nodes: Vec::new(),
        one: None,
        taken: Vec::new(),
    };
    let ring = formula.declare_operands();
    let results = match &ring {
        Some(ring) if spec.is_prepare() => {
            let array = ring.prepare(&mut formula.n);
            vec![formula.storage(
                array,
                prepared::length(formula.n.index(&formula.width)).constant(),
            )]
        }
        _ => formula.results(ring.as_ref())?,
    };
    Ok(b.finish(results))
}

/// For each node, whether its whole value is needed, and not only its low N limbs.
fn exactness(spec: &Spec) -> Vec<bool> {
    let mut is_exact = vec![false; spec.nodes.len()];
    is_exact[spec.results[0].0] = spec.carry_out;
    for (index, node) in spec.nodes.iter().enumerate().rev() {
        let needs_all = match node.op {
            Op::Binary(Binary::Less | Binary::Equal, ..) => true,
            Op::Unary(Unary::Wrap, _) => false,
            _ => is_exact[index],
        };
        for argument in spec.arguments(NodeId(index)) {
            is_exact[argument.0] |= needs_all;
        }
    }
    is_exact
}

impl Formula<'_> {
    /// Declares the operands, and gives the modulus's ring if there is one.
    fn declare_operands(&mut self) -> Option<Ring> {
        let spec = self.n.spec;
        let mut ring = None;
        for operand in &spec.operands {
            let width = match &operand.shape {
                Shape::Bool => {
                    let bit = self.n.b.operand_words(&operand.name, 1)[0];
                    self.operands
                        .push(Lowered::Mask(self.n.b.wrapping_subtract(Word::ZERO, bit)));
                    continue;
                }
                Shape::Word => Width::constant(spec, 1),
                Shape::Limbs(length) => Width::of(spec, length),
                Shape::Prepared => self.width.clone(),
            };
            let (is_prepared, words) = (operand.shape == Shape::Prepared, self.n.index(&width));
            let length = if is_prepared {
                prepared::length(words)
            } else {
                words
            };
            let array = self.n.b.array(Array::Scratch(length.clone()));
            if let Some(count) = length.constant() {
                let words = self.n.b.operand_words(&operand.name, count as usize);
                self.n.b.store_all(array, 0, &words);
            } else {
                self.n.b.operand(&operand.name, Storage::Array(array));
            }
            if is_prepared {
                ring = Some(Ring::prepared(&mut self.n, array, &width));
            }
            self.taken.push(array);
            self.operands
                .push(Lowered::Number(Number::unsigned(array, &width)));
        }
        ring.or_else(|| match spec.modulus.as_ref()? {
            Modulus::Constant(value) => Some(Ring::constant(
                &mut self.n,
                value.clone().into(),
                &self.width,
            )),
            Modulus::Operand(index) => Some(Ring::operand(
                &mut self.n,
                self.operands[*index].number(),
                &self.width,
            )),
        })
    }

    fn results(&mut self, ring: Option<&Ring>) -> Result<Vec<Storage<Word>>, Error> {
        let spec = self.n.spec;
        for (node, is_exact) in spec.nodes.iter().zip(exactness(spec)) {
            let lowered = match (node.kind, ring) {
                (Kind::Bool, _) => self.logic(&node.op).map(Lowered::Mask),
                (Kind::Residue, Some(ring)) => self.residue(&node.op, ring).map(Lowered::Number),
                _ => self.integer(&node.op, is_exact).map(Lowered::Number),
            };
            let message = match lowered {
                Some(Lowered::Number(number)) if number.width.least() > MAX_WORDS => {
                    format!("this step is wider than {MAX_WORDS} limbs: wrap an earlier one with `let mut`")
                }
                Some(lowered) => {
                    self.nodes.push(lowered);
                    continue;
                }
                None => "this operation needs each length as a literal, as in `over 8 limbs`: with a const generic there are only `+ - *`, comparisons and `if`".to_owned(),
            };
            return Err(Error::new(node.span, message));
        }
        let mut results: Vec<_> = spec.results.iter().map(|&id| self.result(id)).collect();
        if spec.carry_out {
            let overflows = self
                .n
                .overflows(self.nodes[spec.results[0].0].number(), &self.width);
            results.push(self.bit(overflows));
        }
        Ok(results)
    }

    fn result(&mut self, id: NodeId) -> Storage<Word> {
        let number = match &self.nodes[id.0] {
            &Lowered::Mask(mask) => return self.bit(mask),
            Lowered::Number(number) => number,
        };
        let wrapped = self.n.wrap(number, &self.width);
        let length = self.n.index(&self.width);
        let is_free = |&(array, place): &(ArrayId, usize)| {
            place == 0 && !self.taken.contains(&array) && self.n.b.array_length(array) == length
        };
        let own = wrapped
            .words
            .filter(is_free)
            .or_else(|| self.n.copy(&wrapped).words);
        self.storage(own.expect("a copy has an array").0, length.constant())
    }

    fn storage(&mut self, array: ArrayId, count: Option<u32>) -> Storage<Word> {
        self.taken.push(array);
        match count {
            Some(count) => Storage::Words(self.n.b.load_all(array, 0, count as usize)),
            None => Storage::Array(array),
        }
    }

    fn bit(&mut self, word: Word) -> Storage<Word> {
        Storage::Words(vec![self.n.b.and(word, 1.into())])
    }

    fn logic(&mut self, op: &Op) -> Option<Word> {
        let (n, of) = (&mut self.n, |id: NodeId| &self.nodes[id.0]);
        Some(match *op {
            Op::Operand(index) => self.operands[index].mask(),
            Op::Literal(ref value) => Word::Constant(u32::from(value.bit(0)).wrapping_neg()),
            Op::Unary(Unary::Not, x) => n.b.not(of(x).mask()),
            Op::Binary(Binary::And, x, y) => n.b.and(of(x).mask(), of(y).mask()),
            Op::Binary(Binary::Or, x, y) => n.b.or(of(x).mask(), of(y).mask()),
            Op::Binary(Binary::Xor, x, y) => n.b.xor(of(x).mask(), of(y).mask()),
            Op::Binary(Binary::Equal, x, y) => n.equal(of(x).number(), of(y).number()),
            Op::Binary(Binary::Less, x, y) => {
                let difference = n.subtract(of(x).number(), of(y).number());
                n.sign(&difference)
            }
            Op::Select(condition, x, y) => {
                n.b.select(of(condition).mask(), of(x).mask(), of(y).mask())
            }
            _ => return None,
        })
    }

    fn integer(&mut self, op: &Op, is_exact: bool) -> Option<Number> {
        let (n, width, of) = (&mut self.n, &self.width, |id: NodeId| &self.nodes[id.0]);
        let fit = |n: &mut Numbers, id| {
            if is_exact {
                of(id).number().clone()
            } else {
                n.wrap(of(id).number(), width)
            }
        };
        let number = match *op {
            Op::Operand(index) => return Some(self.operands[index].number().clone()),
            Op::Literal(ref value) => return Some(n.constant(value)),
            Op::Unary(Unary::FromBool, x) => {
                let bit = n.b.and(of(x).mask(), 1.into());
                n.with_words(&[bit])
            }
            Op::Unary(Unary::Wrap, x) => n.wrap(of(x).number(), width),
            Op::Unary(Unary::Negate, x) => {
                let x = fit(n, x);
                n.subtract(&n.zero(&x.width), &x)
            }
            Op::Binary(op @ (Binary::Add | Binary::Subtract), x, y) => {
                let (x, y, extra) = match (&n.spec.node(x).op, &n.spec.node(y).op) {
                    // In `a + b + c`, a `bool` is the chain's carry in.
                    (&Op::Binary(inner, x, y), &Op::Unary(Unary::FromBool, bit)) if inner == op => {
                        (x, y, of(bit).mask())
                    }
                    _ => (x, y, Word::ZERO),
                };
                let (x, y) = (fit(n, x), fit(n, y));
                n.chain(
                    if op == Binary::Add {
                        Family::Carry
                    } else {
                        Family::Borrow
                    },
                    &x,
                    &y,
                    extra,
                )
            }
            Op::Binary(Binary::Multiply, x, y) if is_exact => {
                n.multiply(of(x).number(), of(y).number())
            }
            Op::Binary(Binary::Multiply, x, y) => {
                n.wrapping_multiply(of(x).number(), of(y).number(), width)
            }
            Op::Select(condition, x, y) => {
                let (x, y) = (fit(n, x), fit(n, y));
                n.select(of(condition).mask(), &x, &y)
            }
            _ => return None,
        };
        Some(if is_exact {
            number
        } else {
            number.without_top()
        })
    }

    fn residue(&mut self, op: &Op, ring: &Ring) -> Option<Number> {
        let (n, of) = (&mut self.n, |id: NodeId| &self.nodes[id.0]);
        let (spec, zero) = (n.spec, n.zero(&self.width));
        let mut one = |n: &mut Numbers| self.one.get_or_insert_with(|| ring.one(n)).clone();
        Some(match *op {
            Op::Operand(index) => n.wrap(self.operands[index].number(), &self.width),
            Op::Literal(ref value) => {
                let one = one(n);
                ring.scale(n, &one, value)
            }
            Op::Unary(Unary::FromBool, x) => {
                let one = one(n);
                n.select(of(x).mask(), &one, &zero)
            }
            Op::Unary(Unary::Negate, x) => ring.subtract(n, &zero, of(x).number()),
            Op::Binary(Binary::Add, x, y) => ring.add(n, of(x).number(), of(y).number()),
            Op::Binary(Binary::Subtract, x, y) => ring.subtract(n, of(x).number(), of(y).number()),
            Op::Binary(Binary::Multiply, x, y) => match (&spec.node(x).op, &spec.node(y).op) {
                (_, Op::Literal(value)) => ring.scale(n, of(x).number(), value),
                (Op::Literal(value), _) => ring.scale(n, of(y).number(), value),
                _ => ring.multiply(n, of(x).number(), of(y).number()),
            },
            Op::Select(condition, x, y) => {
                n.select(of(condition).mask(), of(x).number(), of(y).number())
            }
            _ => return None,
        })
    }
}

impl Lowered {
    fn mask(&self) -> Word {
        match self {
            Self::Mask(mask) => *mask,
            Self::Number(_) => unreachable!("the spec's conversions are explicit"),
        }
    }

    fn number(&self) -> &Number {
        match self {
            Self::Number(number) => number,
            Self::Mask(_) => unreachable!("the spec's conversions are explicit"),
        }
    }
}

//! Runs one thread of each program on symbols, and shows that both store the same.
//!
//! Both sides of a branch are run and their values selected, so it does not matter whether ptxas
//! kept a branch, guarded its instructions or made selects of them. A loop that constants end is
//! unrolled. At any other the two programs wait for each other, and `induction` takes them through.

mod index;
mod induction;
mod memory;
mod thread;
mod walk;

use std::collections::BTreeSet;
use std::time::Instant;

use carry_chain_prove::Parameter;
use carry_chain_sass::exact::{Operation, tables};
use rustc_hash::FxHashMap;

use self::index::Indices;
use self::memory::Memory;
use self::thread::{Location, Thread};
use self::walk::Walk;
use crate::graph::{Node, Range, Sweep};
use crate::program::Program;
use crate::program::memory::{Content, Input};

/// About a gigabyte of them.
const MOST_NODES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Ptx,
    Machine,
}

const SIDES: [Side; 2] = [Side::Ptx, Side::Machine];

/// Which loops are unrolled. Any other must have a twin in the other program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loops {
    /// Those that constants end within this many trips.
    Counted(u32),
    /// All of them. Any but those must be shown to end within a few trips.
    All(u32),
}

/// One way to try for a proof.
#[derive(Clone, Copy)]
pub struct Method {
    pub loops: Loops,
    /// How hard to look for an earlier node that a value equals. With 0, only normal forms count.
    pub windows: usize,
    /// Whether to look for the PTX's own values too, which finds those that ptxas simplified away.
    pub sweeps_ptx: bool,
}

/// Why there is no proof.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub reason: String,
    /// The sources that it is about, from the most telling.
    pub sources: Vec<(Side, u32)>,
    /// Whether any loop had been reached, so that it matters how loops are treated.
    pub saw_loop: bool,
    /// How many nodes the attempt had made.
    pub nodes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// Time or memory ran out.
    Limit,
    /// The loops do not correspond.
    Shape,
    /// Two values were not shown to be equal.
    Value,
    /// Something is not understood.
    Coverage,
}

impl Gap {
    pub fn new(
        kind: GapKind,
        reason: impl Into<String>,
        sources: impl IntoIterator<Item = (Side, u32)>,
    ) -> Self {
        Self {
            kind,
            reason: reason.into(),
            sources: sources.into_iter().collect(),
            saw_loop: false,
            nodes: 0,
        }
    }
}

/// What a word of the state holds before anything writes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Leaf {
    Input(Input),
    /// In a caller's array, and so the same for both programs.
    Shared(Location),
    Garbage(Side, Location),
}

struct Comparison<'a> {
    programs: [&'a Program; 2],
    parameters: &'a [Parameter],
    method: Method,
    deadline: Instant,
    sweep: Sweep,
    leaves: FxHashMap<Leaf, Node>,
    memory: Memory,
    indices: Indices,
    saw_loop: bool,
}

/// Proves that the machine code stores what the PTX does, and touches no other memory of the caller.
pub fn prove(
    programs: [&Program; 2],
    parameters: &[Parameter],
    method: Method,
    deadline: Instant,
) -> Result<(), Gap> {
    let mut comparison = Comparison {
        programs,
        parameters,
        method,
        deadline,
        sweep: Sweep::new(method.windows),
        leaves: FxHashMap::default(),
        memory: Memory::default(),
        indices: Indices::default(),
        saw_loop: false,
    };
    comparison.run().map_err(|gap| Gap {
        saw_loop: comparison.saw_loop,
        nodes: comparison.sweep.graph.len(),
        ..gap
    })
}

impl Comparison<'_> {
    fn run(&mut self) -> Result<(), Gap> {
        let ends = self.programs.map(|program| program.blocks.len() - 1);
        let mut walks =
            SIDES.map(|side| Walk::new(side, 0, Thread::default(), ends[side as usize]));
        self.run_both(&mut walks)?;
        let [Some(ptx), Some(machine)] = walks.each_mut().map(|walk| self.arrivals(walk, walk.end))
        else {
            return Err(Gap::new(GapKind::Shape, "one of the two never ends", []));
        };
        let mut threads = [ptx, machine];
        self.require_same_path(&threads, "that they end for the same inputs", [])?;
        self.require_same_stores(&mut threads)?;
        self.require_same_accesses()
    }

    /// Takes both walks to their ends.
    fn run_both(&mut self, walks: &mut [Walk; 2]) -> Result<(), Gap> {
        loop {
            let [ptx, machine] = walks;
            match [self.advance_ptx(ptx)?, self.advance(machine)?] {
                [None, None] => return Ok(()),
                [Some(ptx), Some(machine)] => self.induce(walks, [ptx, machine])?,
                headers => {
                    let reason = "this loop has no counterpart: ptxas has unrolled or reshaped it";
                    let sources = SIDES.into_iter().zip(headers);
                    let sources =
                        sources.filter_map(|(side, header)| Some(self.loop_source(side, header?)));
                    return Err(Gap::new(GapKind::Shape, reason, sources));
                }
            }
        }
    }

    fn program(&self, side: Side) -> &Program {
        self.programs[side as usize]
    }

    /// The branch that goes back to `header`.
    fn loop_source(&self, side: Side, header: usize) -> (Side, u32) {
        let program = self.program(side);
        (side, program.blocks[program.latches[&header]].source)
    }

    fn check_limits(&self, side: Side, source: u32) -> Result<(), Gap> {
        let reason = if self.sweep.graph.len() > MOST_NODES {
            "the code is too long to follow; prove the formula in parts"
        } else if Instant::now() > self.deadline {
            "the time limit was reached; raise `--time-limit`"
        } else {
            return Ok(());
        };
        Err(Gap::new(GapKind::Limit, reason, [(side, source)]))
    }

    fn apply(&mut self, operation: Operation<Node>) -> Node {
        match operation {
            Operation::Select(test, a, b) => self.sweep.graph.choose(test, a, b),
            _ => self.sweep.graph.apply(operation),
        }
    }

    fn constant(&mut self, value: i128) -> Node {
        self.sweep.graph.constant(value)
    }

    /// The node that stands for a value which a step at `source` keeps.
    fn hold(&mut self, node: Node, side: Side, source: u32) -> Node {
        let maker = (side == Side::Machine).then_some(source);
        self.sweep
            .hold(node, maker, maker.is_some() || self.method.sweeps_ptx)
    }

    fn not(&mut self, truth: Node) -> Node {
        let one = self.constant(1);
        self.apply(Operation::Subtract(one, truth))
    }

    fn join(&mut self, table: u8, a: Node, b: Node) -> Node {
        self.apply(Operation::Table(table, [a, b, b]))
    }

    /// Whether all of these truths hold.
    fn all(&mut self, truths: &[Node]) -> Node {
        let one = self.constant(1);
        truths
            .iter()
            .fold(one, |all, &truth| self.join(tables::AND, all, truth))
    }

    /// Whether it can be shown that these truths never all hold.
    fn is_never(&mut self, truths: &[Node]) -> bool {
        let all = self.all(truths);
        let never = self.constant(0);
        self.sweep.prove_equal(never, all)
    }

    fn leaf(&mut self, leaf: Leaf, range: Range, marks: u128) -> Node {
        let graph = &mut self.sweep.graph;
        *self
            .leaves
            .entry(leaf)
            .or_insert_with(|| graph.unknown(range, marks))
    }

    /// The node for what a word of memory or a name stands for. Garbage is new each time.
    fn content(&mut self, content: Content) -> Node {
        let input = match content {
            Content::Constant(value) => return self.constant(value.into()),
            Content::Garbage => return self.sweep.graph.unknown(Range::WORD, 0),
            Content::Input(input) => input,
        };
        let (range, marks) = match input {
            Input::Argument { parameter, .. } => (Range::WORD, self.pointer_mark(parameter)),
            Input::Thread(_) => (Range::new(0, 1023), 0),
            Input::Threads(_) => (Range::new(1, 1024), 0),
            Input::Block(_) => (Range::new(0, (1 << 31) - 2), 0),
            Input::Blocks(_) => (Range::new(1, (1 << 31) - 1), 0),
        };
        self.leaf(Leaf::Input(input), range, marks)
    }

    /// Requires two values to be equal. `claim` says what that would show, and `sources` where.
    fn require_equal(
        &mut self,
        [ptx, machine]: [Node; 2],
        claim: &str,
        sources: impl IntoIterator<Item = (Side, u32)>,
    ) -> Result<(), Gap> {
        if self.sweep.prove_equal(ptx, machine) {
            return Ok(());
        }
        let mut seen = BTreeSet::new();
        let strays = self
            .sweep
            .strays(machine)
            .into_iter()
            .filter(|&source| seen.insert(source));
        let strays = strays.take(4).map(|source| (Side::Machine, source));
        let reason = format!("it could not be shown {claim}");
        Err(Gap::new(GapKind::Value, reason, strays.chain(sources)))
    }

    fn require_same_path(
        &mut self,
        threads: &[Thread; 2],
        claim: &str,
        sources: impl IntoIterator<Item = (Side, u32)>,
    ) -> Result<(), Gap> {
        let reached = threads.each_ref().map(|thread| self.all(&thread.path));
        self.require_equal(reached, claim, sources)
    }
}

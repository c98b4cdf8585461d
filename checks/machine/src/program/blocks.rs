//! Cuts steps into blocks. A function gets its own blocks for each chain of calls that reaches it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use carry_chain_sass::exact::{Formula, Relation};

use super::{NOWHERE, Refusal, Step, StepKind};

const MOST_BLOCKS: usize = 200_000;
/// Recursion has no depth, so this stops it too.
const DEEPEST_CALLS: usize = 40;

/// Steps that only assign and store, and then where the thread goes.
#[derive(Clone)]
pub struct Block {
    pub steps: Range<usize>,
    pub end: End,
    /// Of the step that ends it.
    pub source: u32,
}

#[derive(Clone)]
pub enum End {
    Goto(usize),
    /// To the first block if the truth holds, or else to the second.
    Branch(Formula, [usize; 2]),
    Exit,
    /// Going on would need something that is not understood.
    Unknown(String),
}

impl End {
    pub fn successors(&self) -> &[usize] {
        match self {
            Self::Goto(next) => std::slice::from_ref(next),
            Self::Branch(_, both) => both,
            Self::Exit | Self::Unknown(_) => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Goto(next) => std::slice::from_mut(next),
            Self::Branch(_, both) => both,
            Self::Exit | Self::Unknown(_) => &mut [],
        }
    }
}

impl Block {
    pub fn empty(end: End, source: u32) -> Self {
        Self {
            steps: 0..0,
            end,
            source,
        }
    }
}

/// A step, and the calls that have not yet returned.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Position {
    step: usize,
    calls: Vec<usize>,
}

struct Finder<'a> {
    steps: &'a [Step],
    /// The steps that something jumps to.
    targets: HashSet<usize>,
    blocks: Vec<Block>,
    indices: HashMap<Position, usize>,
    waiting: Vec<(usize, Position)>,
}

/// The blocks that can be reached. The first is the start, and the second is the only exit.
pub fn find(steps: &[Step]) -> Result<Vec<Block>, Refusal> {
    let target = |step: &Step| match step.kind {
        StepKind::Jump(_, target) => Some(target),
        _ => None,
    };
    let mut finder = Finder {
        steps,
        targets: steps.iter().filter_map(target).collect(),
        blocks: vec![
            Block::empty(End::Goto(2), 0),
            Block::empty(End::Exit, NOWHERE),
        ],
        indices: HashMap::new(),
        waiting: Vec::new(),
    };
    finder.block_at(0, &[]);
    while let Some((index, position)) = finder.waiting.pop() {
        finder.blocks[index] = finder.read(&position);
        if finder.blocks.len() > MOST_BLOCKS {
            return Err(Refusal {
                source: finder.blocks[index].source,
                reason: format!("with its calls written out, it has over {MOST_BLOCKS} blocks"),
            });
        }
    }
    Ok(finder.blocks)
}

pub const EXIT: usize = 1;

impl Finder<'_> {
    fn add(&mut self, block: Block) -> usize {
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    fn block_at(&mut self, step: usize, calls: &[usize]) -> usize {
        let calls = calls.to_vec();
        let position = Position { step, calls };
        if let Some(&index) = self.indices.get(&position) {
            return index;
        }
        let index = self.add(Block::empty(End::Exit, 0));
        self.indices.insert(position.clone(), index);
        self.waiting.push((index, position));
        index
    }

    fn read(&mut self, Position { step: first, calls }: &Position) -> Block {
        let is_inside = |&index: &usize| {
            let kind = self.steps.get(index).map(|step| &step.kind);
            matches!(kind, Some(StepKind::Act(_)))
                && (index == *first || !self.targets.contains(&index))
        };
        let last = first + (*first..).take_while(is_inside).count();
        let step = self.steps.get(last).or(self.steps.last());
        let end = match self.steps.get(last) {
            None => End::Unknown("the code runs on past its end".into()),
            Some(_) if last > *first && self.targets.contains(&last) => {
                End::Goto(self.block_at(last, calls))
            }
            Some(_) => self.end(last, calls),
        };
        Block {
            steps: *first..last,
            end,
            source: step.map_or(0, |step| step.source),
        }
    }

    fn end(&mut self, index: usize, calls: &[usize]) -> End {
        let step = &self.steps[index];
        match &step.kind {
            StepKind::Act(_) => End::Goto(self.block_at(index, calls)),
            StepKind::Jump(Formula::Truth(true), target) => {
                End::Goto(self.block_at(*target, calls))
            }
            StepKind::Jump(truth, target) => End::Branch(
                truth.clone(),
                [*target, index + 1].map(|next| self.block_at(next, calls)),
            ),
            StepKind::Call { .. } if calls.len() == DEEPEST_CALLS => {
                End::Unknown(format!("calls are over {DEEPEST_CALLS} deep, or recursive"))
            }
            StepKind::Call { target, .. } => {
                End::Goto(self.block_at(*target, &[calls, &[index]].concat()))
            }
            StepKind::Return(address) => match calls.split_last() {
                Some((&call, outer)) => self.go_back(address.as_ref(), call, outer, step.source),
                // Machine code would go to that address, wherever it is.
                None if address.is_some() => End::Unknown("nothing has called this".into()),
                None => End::Goto(EXIT),
            },
            StepKind::Exit => End::Goto(EXIT),
            StepKind::Unknown(reason) => End::Unknown(reason.clone()),
        }
    }

    fn go_back(
        &mut self,
        address: Option<&Formula>,
        call: usize,
        outer: &[usize],
        source: u32,
    ) -> End {
        let next = self.block_at(call + 1, outer);
        let StepKind::Call {
            return_address: Some(expected),
            ..
        } = self.steps[call].kind
        else {
            return End::Goto(next);
        };
        let astray = End::Unknown("this may not return to its caller".into());
        let Some(address) = address else {
            return astray;
        };
        let is_expected = address
            .clone()
            .compare(Relation::Equal, Formula::Number(expected.into()));
        End::Branch(is_expected, [next, self.add(Block::empty(astray, source))])
    }
}

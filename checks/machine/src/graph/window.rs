//! Proves two nodes equal from a part of the graph, with any values at all where it was cut out.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::sweep::{self, LANES, Samples};
use super::{Graph, Node, circuit};

/// Each window in turn: the most nodes in it, and how far it goes below nodes that both sides share.
const WINDOWS: [(usize, u32); 7] = [
    (16, 0),
    (48, 2),
    (128, 5),
    (320, 10),
    (800, 20),
    (2000, 50),
    (6000, 200),
];

#[derive(Clone, Copy)]
pub struct Effort {
    pub windows: usize,
    /// For each call of the SAT solver.
    pub conflicts: u32,
    /// Whether the roots must be equal, and do not merely look so.
    pub is_required: bool,
}

/// The nodes of a window, from the earliest, and whether each is inside it or at the cut.
pub type Window = BTreeMap<Node, bool>;

/// Goes back from both roots, latest node first, until it is where they meet and `depth` below that.
fn cut(graph: &Graph, roots: [Node; 2], (size, depth): (usize, u32)) -> Window {
    #[derive(Clone, Copy)]
    struct Visit {
        /// A bit for each root that reaches it.
        roots: u8,
        /// The fewest shared nodes on a way to it.
        below: u32,
    }
    let mut waiting = BTreeMap::from([
        (roots[0], Visit { roots: 1, below: 0 }),
        (roots[1], Visit { roots: 2, below: 0 }),
    ]);
    let mut window = Window::new();
    let mut room = size;
    while let Some((node, visit)) = waiting.pop_last() {
        let below = visit.below + u32::from(visit.roots == 3);
        let is_inside = graph.operation(node).is_some() && below <= depth && room > 0;
        window.insert(node, is_inside);
        room -= usize::from(is_inside);
        for operand in graph.operands(node).filter(|_| is_inside) {
            let known = waiting.entry(operand).or_insert(Visit { roots: 0, below });
            known.roots |= visit.roots;
            known.below = known.below.min(below);
        }
    }
    window
}

/// Whether some values at the cut make the roots differ, so that no proof need be tried.
fn is_refuted(graph: &Graph, window: &Window, roots: [Node; 2]) -> bool {
    let mut random = fastrand::Rng::with_seed(window.len() as u64);
    let mut samples = FxHashMap::<Node, Box<Samples>>::default();
    let mut is_possible = [true; LANES];
    for (&node, &is_inside) in window {
        let range = graph.range(node);
        let own = match (graph.as_constant(node), graph.operation(node)) {
            (Some(value), _) => [value; LANES],
            (_, Some(operation)) if is_inside => {
                sweep::evaluate(operation.map(|operand| &*samples[&operand]))
            }
            _ => sweep::draw(&mut random, range, graph.zeros(node)),
        };
        for (is_possible, &value) in is_possible.iter_mut().zip(&own) {
            *is_possible &= range.contains(value);
        }
        samples.insert(node, Box::new(own));
    }
    (0..LANES).any(|lane| is_possible[lane] && samples[&roots[0]][lane] != samples[&roots[1]][lane])
}

/// Whether the roots have one normal form once every product in the window is multiplied out.
fn have_one_form(graph: &Graph, window: &Window, roots: [Node; 2]) -> bool {
    let mut small = Graph {
        is_small: true,
        ..Graph::default()
    };
    let mut copies = FxHashMap::default();
    for (&node, &is_inside) in window {
        let copy = match (graph.as_constant(node), graph.operation(node)) {
            (Some(value), _) => small.constant(value),
            (_, Some(operation)) if is_inside => {
                small.apply(operation.map(|operand| copies[&operand]))
            }
            _ => small.unknown(graph.range(node), 0),
        };
        small.narrow(copy, graph.range(node));
        copies.insert(node, copy);
    }
    copies[&roots[0]] == copies[&roots[1]]
}

pub fn are_equal(graph: &Graph, roots: [Node; 2], effort: Effort) -> bool {
    let windows = WINDOWS.iter().take(effort.windows + 2);
    let mut windows = Vec::from_iter(windows.map(|&limits| cut(graph, roots, limits)));
    windows.dedup();
    // What the largest window allows, every smaller one does.
    let open = windows
        .iter()
        .rev()
        .take_while(|window| !is_refuted(graph, window, roots));
    let first = windows.len() - open.count();
    let for_solver = windows.iter().take(effort.windows).skip(first);
    windows[first..]
        .iter()
        .any(|window| have_one_form(graph, window, roots))
        || for_solver
            .into_iter()
            .any(|window| circuit::are_equal(graph, window, roots, effort))
}

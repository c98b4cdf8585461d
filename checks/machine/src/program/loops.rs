//! Finds the loops, and orders blocks so that each comes after all that lead to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::blocks::EXIT;
use super::{Block, End, Refusal};

/// The rank of each block in reverse postorder.
fn ranks(blocks: &[Block]) -> Vec<usize> {
    let mut ranks = vec![usize::MAX; blocks.len()];
    let mut is_seen = vec![false; blocks.len()];
    let mut next_rank = blocks.len();
    let mut stack = vec![(0, 0)];
    while let Some((block, tried)) = stack.pop() {
        is_seen[block] = true;
        match blocks[block].end.successors().get(tried) {
            Some(&next) => {
                stack.push((block, tried + 1));
                stack.extend((!is_seen[next]).then_some((next, 0)));
            }
            None => {
                next_rank -= 1;
                ranks[block] = next_rank;
            }
        }
    }
    ranks[EXIT] = blocks.len();
    ranks
}

/// The blocks of each loop, by its header, with outer loops first.
fn bodies(blocks: &[Block], ranks: &[usize]) -> Result<Vec<(usize, HashSet<usize>)>, Refusal> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut back_edges = BTreeMap::<_, Vec<usize>>::new();
    for (index, block) in blocks.iter().enumerate() {
        for &next in block.end.successors() {
            predecessors[next].push(index);
            if ranks[next] <= ranks[index] {
                back_edges
                    .entry((ranks[next], next))
                    .or_default()
                    .push(index);
            }
        }
    }
    let body = |((_, header), mut waiting): ((usize, usize), Vec<usize>)| {
        let source = blocks[waiting[0]].source;
        let mut body = HashSet::from([header]);
        while let Some(block) = waiting.pop() {
            if ranks[block] < ranks[header] {
                let reason = "this loop has more than one way in".into();
                return Err(Refusal { source, reason });
            }
            if body.insert(block) {
                waiting.extend(&predecessors[block]);
            }
        }
        Ok((header, body))
    };
    back_edges.into_iter().map(body).collect()
}

/// The blocks in order, with a latch for each loop; and each loop's latch, by its header.
pub fn arrange(mut blocks: Vec<Block>) -> Result<(Vec<Block>, HashMap<usize, usize>), Refusal> {
    let ranks = ranks(&blocks);
    // A block sorts by the headers of the loops around it, and then by its own rank.
    let mut keys = vec![Vec::new(); blocks.len()];
    let mut latches = Vec::new();
    for (header, body) in bodies(&blocks, &ranks)? {
        let latch = blocks.len();
        let mut source = 0;
        for &member in &body {
            keys[member].push(ranks[header]);
            let Block {
                end, source: own, ..
            } = &mut blocks[member];
            for next in end
                .successors_mut()
                .iter_mut()
                .filter(|next| **next == header)
            {
                *next = latch;
                source = source.max(*own);
            }
        }
        blocks.push(Block::empty(End::Goto(header), source));
        keys.push([&keys[header][..], &[usize::MAX]].concat());
        latches.push((header, latch));
    }
    for (key, &rank) in keys.iter_mut().zip(&ranks) {
        key.push(rank);
    }

    let mut order = Vec::from_iter(0..blocks.len());
    order.sort_by_key(|&block| &keys[block]);
    let mut positions = vec![0; blocks.len()];
    for (position, &block) in order.iter().enumerate() {
        positions[block] = position;
    }
    let mut arranged = Vec::from_iter(order.iter().map(|&block| blocks[block].clone()));
    for next in arranged
        .iter_mut()
        .flat_map(|block| block.end.successors_mut())
    {
        *next = positions[*next];
    }

    let place = |(header, latch): (usize, usize)| (positions[header], positions[latch]);
    Ok((arranged, latches.into_iter().map(place).collect()))
}

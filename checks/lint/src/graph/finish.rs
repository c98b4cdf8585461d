//! Completes a function once its text has been laid down.

use std::collections::HashMap;

use super::{Builder, Function, Linkage, Step};
use crate::expression;

impl Builder {
    pub fn finish(mut self) -> Function {
        self.end();
        for (node, label) in std::mem::take(&mut self.jumps) {
            if let Some(&target) = self.labels.get(&label) {
                self.function.nodes[target].previous.push(node);
            }
        }
        let leaving = std::mem::take(&mut self.open);
        self.link();
        for (from, to) in self.unmarked_back_edges() {
            let nodes = &mut self.function.nodes;
            nodes[to].previous.retain(|&node| node != from);
            let site = nodes[if nodes[from].site.frames.is_empty() {
                to
            } else {
                from
            }]
            .site
            .clone();
            self.open = vec![from];
            let back_edge = self.push(Step::BackEdge(None), site);
            self.function.nodes[to].previous.push(back_edge);
        }
        self.open = leaving;
        self.mark(Step::Nothing);
        self.link();
        self.trace_variables();
        if self.function.linkage == Linkage::Ordinary && self.function.is_one_step() {
            self.function.linkage = Linkage::Inlined;
        }
        self.function
    }

    /// Makes `next` agree with `previous`.
    fn link(&mut self) {
        let nodes = &mut self.function.nodes;
        nodes.iter_mut().for_each(|node| node.next.clear());
        for to in 0..nodes.len() {
            for index in 0..nodes[to].previous.len() {
                let from = nodes[to].previous[index];
                nodes[from].next.push(to);
            }
        }
    }

    /// The edges that close a loop of jumps. Compilers also jump backwards where there is no loop.
    fn unmarked_back_edges(&self) -> Vec<(usize, usize)> {
        let nodes = &self.function.nodes;
        let (mut is_seen, mut is_on_path) = (vec![false; nodes.len()], vec![false; nodes.len()]);
        let (mut path, mut edges) = (vec![(0, nodes[0].next.iter())], Vec::new());
        while let Some((from, successors)) = path.last_mut() {
            let from = *from;
            (is_seen[from], is_on_path[from]) = (true, true);
            match successors.next() {
                Some(&to) if !is_seen[to] => path.push((to, nodes[to].next.iter())),
                Some(&to) if is_on_path[to] && !matches!(nodes[from].step, Step::BackEdge(_)) => {
                    edges.push((from, to))
                }
                Some(_) => {}
                None => {
                    is_on_path[from] = false;
                    path.pop();
                }
            }
        }
        edges
    }

    /// Finds who writes each variable, and spreads `run_time` along assignments.
    fn trace_variables(&mut self) {
        let Function {
            nodes,
            run_time,
            writers,
            ..
        } = &mut self.function;
        let mut feeds: HashMap<&str, Vec<&str>> = HashMap::new();
        for (index, effect) in nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Some((index, node.effect()?)))
        {
            for written in &effect.writes {
                writers.entry(written.clone()).or_default().push(index);
                for read in effect
                    .reads
                    .iter()
                    .flat_map(|read| expression::variables(read))
                {
                    feeds
                        .entry(read)
                        .or_default()
                        .extend(expression::variables(written).next());
                }
            }
        }
        let mut waiting: Vec<String> = run_time.iter().cloned().collect();
        while let Some(variable) = waiting.pop() {
            let fed = feeds
                .remove(variable.as_str())
                .unwrap_or_default()
                .into_iter()
                .map(str::to_owned);
            waiting.extend(fed.filter(|fed| run_time.insert(fed.clone())));
        }
    }
}

//! A twin of a spec that is quick to evaluate, for testing the code of one that is not.

use crate::{Kind, Node, NodeId, Op, Spec};

impl Spec {
    /// This spec with `passes` for the count of each loop whose count is a greater literal. It computes
    /// something else, by nearly the same code. Its text is still that of this spec.
    pub fn with_short_loops(&self, passes: u32) -> Self {
        // The new count comes before every node that could use it.
        let count = NodeId(0);
        let moved = |id: NodeId| NodeId(id.0 + 1);
        let literal = Node {
            op: Op::Literal(passes.into()),
            kind: Kind::Integer,
            span: self.limbs_span,
            scope: None,
        };
        let nodes = self.nodes.iter().map(|node| Node {
            op: node.op.map(moved),
            ..node.clone()
        });
        let mut twin = Self {
            nodes: [literal].into_iter().chain(nodes).collect(),
            results: self.results.iter().copied().map(moved).collect(),
            ..self.clone()
        };
        for each in &mut twin.loops {
            each.count = match &self.node(each.count).op {
                Op::Literal(own) if *own > passes.into() => count,
                _ => moved(each.count),
            };
            for variable in &mut each.variables {
                variable.initial = moved(variable.initial);
                variable.next = moved(variable.next);
            }
        }
        twin
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_long_literal_counts_change() {
        let spec = |outer: u32| {
            let body = "for _ in 0..k { x = x * 3 + 1000; }";
            let formula = format!("{{ let mut x = a; for _ in 0..{outer} {{ {body} }} x }}");
            crate::parse(&format!("{formula} over 4 limbs, k: u32")).unwrap()
        };
        let row = [7u32.into(), 25u32.into()];
        assert_eq!(
            spec(1000).with_short_loops(19).evaluate(&row),
            spec(19).evaluate(&row)
        );
        assert_eq!(
            spec(18).with_short_loops(19).evaluate(&row),
            spec(18).evaluate(&row)
        );
    }
}

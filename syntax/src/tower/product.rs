//! A product of members as a spec of its own, for whoever must repeat one.

use crate::{Binary, Kind, Length, MAX_STEPS, Nodes, Op, Operand, Output, Shape, Spec};

impl Spec {
    /// With this spec's clauses, the product of two members of its tower, or the square of one. They
    /// are its last operands, and its results are fully reduced.
    pub fn product_of_members(&self, is_square: bool) -> Self {
        let degree = self.degree();
        let mut spec = self.clone();
        let mut nodes = Nodes::new(self, vec![], MAX_STEPS);
        let mut factor = |name: &str| {
            let index = spec.operands.len();
            spec.operands.push(self.member_operand(name));
            let coefficient = |place| nodes.push(Op::Element(index, place), Kind::Residue);
            let member = Op::Member((0..degree).map(coefficient).collect());
            nodes.push(member, Kind::Member)
        };
        let x = factor("x");
        let y = if is_square { x } else { factor("y") };
        let product = nodes.binary(Binary::Multiply, x, y);
        let coefficient = |place| nodes.push(Op::Coefficient(product, place), Kind::Residue);
        let results = Vec::from_iter((0..degree).map(coefficient));
        nodes.finish(&results, &mut spec);
        spec.outputs = vec![Output {
            results: 0..degree,
            dimensions: vec![degree],
            in_extension: true,
            own_shape: None,
        }];
        spec.lazy = false;
        spec.across = None;
        spec
    }

    fn member_operand(&self, name: &str) -> Operand {
        let Length::Literal(limbs) = self.limbs else {
            unreachable!("an extension has a literal count of limbs");
        };
        Operand {
            name: name.to_owned(),
            span: self.modulus_span,
            shape: Shape::Limbs(Length::Literal(limbs * self.degree() as u32)),
            dimensions: vec![self.degree()],
            is_table: false,
            in_extension: true,
            signed: false,
            bits: None,
            lazy: false,
            public: false,
            is_residue: true,
            binding: None,
        }
    }
}

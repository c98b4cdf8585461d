//! Builds the tower, a level for each `adjoin`.
//!
//! The value of an `adjoin` may mention its own generator. It has a lower degree than the
//! generator's, so it can be worked out in a level whose value is still missing.

use num_traits::Zero;

use super::Emitter;
use crate::{Generator, NodeId};

const CONSTANT: &str =
    "`adjoin` takes a constant: write it with literals, generators, `+ - *` and small powers";

impl Emitter<'_> {
    /// Lets constants use the next generator, if there is one.
    pub(super) fn open_level(&mut self) {
        if let Some(adjoin) = self.adjoined.get(self.spec.tower.len()) {
            self.nodes.setting.tower.generators.push(Generator {
                name: adjoin.name.name().to_owned(),
                degree: adjoin.degree,
                value: vec![],
            });
        }
    }

    /// Gives the open level its `value`, and the spec that level.
    pub(super) fn close_level(&mut self, value: NodeId) -> Result<NodeId, String> {
        let coefficients = self.nodes.coefficients(value).ok_or(CONSTANT)?;
        let tower = &mut self.nodes.setting.tower;
        let mut coefficients = tower.reduced(&coefficients);
        let highest = coefficients.iter().rposition(|each| !each.is_zero());
        let below = self.spec.degree();
        coefficients.truncate((highest.unwrap_or(0) + 1).next_multiple_of(below));

        let open = tower.generators.last_mut().expect("a level is open");
        open.value = coefficients;
        self.spec.tower.push(open.clone());
        self.open_level();
        Ok(value)
    }

    pub(super) fn generator(&mut self, level: usize) -> NodeId {
        let tower = &self.nodes.setting.tower;
        let coefficients = tower.basis(tower.lowest(level).degree());
        self.nodes.constant_member(coefficients)
    }
}

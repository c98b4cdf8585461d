//! What an expression gives: steps of the graph, alone or in tuples and arrays.

use std::rc::Rc;

use crate::{Error, NodeId, Token};

/// A statement gives the empty tuple.
#[derive(Clone, PartialEq)]
pub(crate) enum Value {
    One(NodeId),
    Tuple(Vec<Value>),
    /// Its lengths, outermost first, and its scalars. They are shared, so a read copies nothing.
    Array(Vec<usize>, Rc<Vec<NodeId>>),
}

impl Value {
    pub const NOTHING: Self = Self::Tuple(vec![]);

    /// An array, or with no dimensions a scalar.
    pub fn array(dimensions: &[usize], leaves: Vec<NodeId>) -> Self {
        match dimensions {
            [] => Self::One(leaves[0]),
            _ => Self::Array(dimensions.to_vec(), leaves.into()),
        }
    }

    /// The dimensions and the scalars of anything but a tuple.
    pub fn as_array(&self) -> Option<(&[usize], &[NodeId])> {
        match self {
            Self::One(id) => Some((&[], std::slice::from_ref(id))),
            Self::Array(dimensions, leaves) => Some((dimensions, leaves)),
            Self::Tuple(_) => None,
        }
    }

    /// The scalars and arrays in it, in order.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(parts) => parts.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        }
    }

    /// How many scalars, arrays and tuples it is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::Tuple(parts) => 1 + parts.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    pub fn leaves(&self) -> Vec<NodeId> {
        let arrays = self.parts().into_iter().filter_map(Self::as_array);
        arrays.flat_map(|(_, leaves)| leaves).copied().collect()
    }

    pub fn map(&self, change: &mut impl FnMut(NodeId) -> NodeId) -> Self {
        let changed = self.zip(self, &mut |id, _| Some(change(id)));
        changed.expect("a value has its own shape")
    }

    /// Combines two values leaf by leaf, unless they differ in shape or `combine` refuses.
    pub fn zip(
        &self,
        other: &Self,
        combine: &mut impl FnMut(NodeId, NodeId) -> Option<NodeId>,
    ) -> Option<Self> {
        match (self, other) {
            (Self::One(x), Self::One(y)) => combine(*x, *y).map(Self::One),
            (Self::Tuple(xs), Self::Tuple(ys)) if xs.len() == ys.len() => {
                let parts = xs.iter().zip(ys).map(|(x, y)| x.zip(y, combine));
                parts.collect::<Option<_>>().map(Self::Tuple)
            }
            (Self::Array(dimensions, xs), Self::Array(others, ys)) if dimensions == others => {
                let leaves = xs.iter().zip(ys.iter()).map(|(x, y)| combine(*x, *y));
                Some(Self::array(dimensions, leaves.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    /// Its shape, for a message.
    pub fn describe(&self) -> String {
        match self {
            Self::One(_) => describe(&[]),
            Self::Tuple(parts) if parts.is_empty() => "no value".into(),
            Self::Tuple(parts) => format!("a tuple of {}", parts.len()),
            Self::Array(dimensions, _) => describe(dimensions),
        }
    }

    /// The one number or `bool` that `user` needs this to be.
    pub fn single(&self, user: &Token) -> Result<NodeId, Error> {
        let found = match self {
            Self::One(id) => return Ok(*id),
            Self::Tuple(parts) if parts.is_empty() => "a statement: end the block with a value",
            Self::Tuple(_) => "a tuple: take it apart with `let (x, y) = ..;`",
            Self::Array(..) => "an array: index it, as in `for i in 0..4 { s[i] += 1; }`",
        };
        Err(user.error(format!("`{}` needs one value, but has {found}", user.text)))
    }
}

/// A scalar or an array with these dimensions, for a message.
pub(crate) fn describe(dimensions: &[usize]) -> String {
    let lengths: Vec<_> = dimensions.iter().map(usize::to_string).collect();
    match dimensions {
        [] => "one value".into(),
        _ => format!("an array of {}", lengths.join(" by ")),
    }
}

//! Numbers that a group of lanes shares.
//!
//! A group of K lanes holds a *block* of K L words at a time: lane j has its words j L up to
//! (j + 1) L, which are its *part*. A longer number is several blocks, and up to four words above them
//! that every lane has. Such a word is *common*, and so are all the words of a short number.
//!
//! Every lane of the warp must run every operation here, or of the group where groups may part.

pub mod convolution;
mod group;
mod montgomery;
mod number;
mod part;
mod parts;
mod product;
mod regroup;
mod row;
mod whole;

pub use number::Number;
pub use part::Part;
pub use product::add_product_of_parts;
pub use regroup::{Scalar, in_more_lanes};
pub use row::{Row, Share};

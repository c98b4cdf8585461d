//! What the release of commit 7629183 added.

mod items;
#[cfg(feature = "runtime")]
mod rows;
#[cfg(feature = "runtime")]
mod stored;
mod types;

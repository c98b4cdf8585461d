//! This program builds only inside the repository, since cargo leaves its nested kernel crate out of
//! any package. So its package holds only this note, and is never published.

//! What a call can return.

use super::Kernel;
use crate::argument::Place;
use crate::gpu::Gpu;
use crate::processor::Processor;
use crate::{Buffer, Error, Output, Packed, Row};

/// What [`Call::run`](crate::Call::run) returns: for each result a `Vec` on the host or a
/// [`Buffer`] on the device, in a tuple if there are several. Tuples may be nested.
pub trait Results: Sized {
    #[doc(hidden)]
    fn allocate(allocator: &mut Allocator<'_>) -> Result<Self, Error>;
    #[doc(hidden)]
    fn lend<'a>(&'a mut self, places: &mut Vec<Place<'a>>);
}

/// Walks through the results that need a place.
pub struct Allocator<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) processor: &'a Processor,
    pub(super) rows: usize,
    pub(super) next: usize,
}

impl Allocator<'_> {
    fn next_len<T: Row>(&mut self) -> Result<usize, Error> {
        self.next += 1;
        Ok(self
            .kernel
            .count_in_result::<T>(self.next - 1)?
            .saturating_mul(self.rows))
    }
}

impl<T: Row> Results for Vec<T> {
    fn allocate(allocator: &mut Allocator<'_>) -> Result<Self, Error> {
        T::zeros(allocator.next_len::<T>()?)
    }

    fn lend<'a>(&'a mut self, places: &mut Vec<Place<'a>>) {
        places.push(self.place());
    }
}

impl<T: Packed> Results for Buffer<T> {
    fn allocate(allocator: &mut Allocator<'_>) -> Result<Self, Error> {
        // A call writes every row, or else fails and drops this.
        let stream = allocator.processor.gpu().map(Gpu::stream);
        Self::unwritten(stream, allocator.next_len::<T>()?)
    }

    fn lend<'a>(&'a mut self, places: &mut Vec<Place<'a>>) {
        places.push(self.place());
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Results),*> Results for ($($part,)*) {
            fn allocate(_allocator: &mut Allocator<'_>) -> Result<Self, Error> {
                Ok(($($part::allocate(_allocator)?,)*))
            }

            fn lend<'a>(&'a mut self, _places: &mut Vec<Place<'a>>) {
                $(self.$index.lend(_places);)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

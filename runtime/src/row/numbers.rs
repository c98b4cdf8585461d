//! Big integers on the host, which are converted to and from a spec's limbs.

/// An integer of any size.
pub(super) trait Number: Send + Sync {
    /// Its fewest bytes, least significant first, and the byte that extends them.
    fn to_bytes(&self) -> (Vec<u8>, u8);
    fn from_bytes(bytes: &[u8]) -> Self;
}

/// A batch's scalars, where results go.
pub trait Numbers: Send + Sync {
    /// How many there are.
    fn count(&self) -> usize;
    /// As [`super::Row::encode`].
    fn encode(&self, size: usize) -> Result<Vec<u8>, usize>;
    /// Sets each number from its `size` bytes.
    fn decode(&mut self, bytes: &[u8], size: usize);
    /// The same numbers, for a shorter time.
    fn reborrow(&mut self) -> Box<dyn Numbers + '_>;
}

impl<T: Number> Numbers for &mut [T] {
    fn count(&self) -> usize {
        self.len()
    }

    fn encode(&self, size: usize) -> Result<Vec<u8>, usize> {
        encode(self, size)
    }

    fn decode(&mut self, bytes: &[u8], size: usize) {
        for (number, bytes) in self.iter_mut().zip(bytes.chunks(size)) {
            *number = T::from_bytes(bytes);
        }
    }

    fn reborrow(&mut self) -> Box<dyn Numbers + '_> {
        Box::new(&mut **self)
    }
}

pub(super) fn encode<T: Number>(numbers: &[T], size: usize) -> Result<Vec<u8>, usize> {
    let mut bytes = Vec::with_capacity(numbers.len() * size);
    for (index, (digits, fill)) in numbers.iter().map(T::to_bytes).enumerate() {
        if digits.len() > size {
            return Err(index);
        }
        bytes.extend(digits);
        bytes.resize((index + 1) * size, fill);
    }
    Ok(bytes)
}

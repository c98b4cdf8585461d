//! Runs a batch that is wholly or partly on the host, in pieces.
//!
//! Each of several threads has a lane: a stream, pinned memory and as much memory on the GPU. It
//! takes a piece, stages it, sends it, launches, and fetches the results. So host copies, both
//! directions of transfer and the kernels of different lanes all overlap, and the GPU holds only
//! the pieces in flight, however large the batch.

use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;

use cudarc::driver::{
    CudaContext, CudaEvent, CudaSlice, CudaStream, DriverError, PinnedHostSlice, result,
};

use super::driver::explain;
use super::{Function, Gpu, Loans, Memory};
use crate::Error;
use crate::argument::{Sink, Source};
use crate::device::lock;
use crate::kernel::{Batch, Geometry};

const MOST_LANES: usize = 8;
/// A smaller piece does not repay the start of a thread.
const SMALLEST_PIECE: usize = 1 << 20;
/// A larger piece gains no bandwidth, and takes longer to pin.
const LARGEST_PIECE: usize = 8 << 20;
/// Arrays in a lane start on a multiple of this many bytes, and pieces on a multiple of this many rows.
const ALIGNMENT: usize = 256;

pub(super) struct Lane {
    stream: Arc<CudaStream>,
    pinned: PinnedHostSlice<u8>,
    on_gpu: CudaSlice<u8>,
}

/// Where the rows of one parameter are.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// Already on the GPU. The stride of a shared value is 0.
    Resident { address: u64, stride: usize },
    /// An operand on the host.
    Sent { bytes: &'a [u8], width: usize },
    /// A result on the host, whose rows each piece borrows.
    Fetched { width: usize },
}

struct Piece<'a> {
    first: usize,
    rows: usize,
    /// For each [`Place::Fetched`].
    results: Vec<&'a mut [u8]>,
}

/// What all lanes share.
struct Work<'a> {
    function: &'a Function<'a>,
    geometry: Geometry,
    places: Vec<Place<'a>>,
    /// The work that was queued on the device's own stream before this batch.
    earlier: CudaEvent,
    pieces: Mutex<Vec<Piece<'a>>>,
    lane_size: usize,
}

impl Gpu {
    /// Runs a batch that has an operand or a result on the host, and waits for it.
    ///
    /// # Safety
    /// The kernel has a batch's parameters, and touches only the rows that its count gives it.
    pub unsafe fn run_in_pieces(
        &self,
        function: &Function<'_>,
        geometry: Geometry,
        batch: &mut Batch<'_>,
    ) -> Result<(), Error> {
        let shared = batch.operands.iter().map(|(source, _)| match source {
            Source::Shared(bytes) => self.upload_shared(bytes).map(Some),
            _ => Ok(None),
        });
        let shared = shared.collect::<Result<Vec<_>, _>>()?;

        let (mut places, mut fetched, mut loans) =
            (Vec::new(), Vec::new(), Loans::to(&self.stream));
        let resident = |address, stride| Place::Resident { address, stride };
        for &mut (ref mut sink, width) in &mut batch.results {
            places.push(match sink {
                Sink::Gpu(memory) => resident(loans.write(*memory)?, width),
                Sink::Host(raw) => {
                    fetched.push((&mut *raw.bytes, width));
                    Place::Fetched { width }
                }
            });
        }
        for (&(ref source, width), copy) in batch.operands.iter().zip(&shared) {
            places.push(match (source, copy) {
                (Source::Gpu(memory), _) => resident(loans.read(*memory)?, width),
                (Source::Result(index), _) => places[*index],
                (Source::Host(bytes), _) => Place::Sent { bytes, width },
                (Source::Shared(_), copy) => {
                    resident(copy.as_ref().expect("it was uploaded").address(), 0)
                }
            });
        }

        let row_size: usize = places.iter().map(Place::staged_width).sum();
        let lanes = thread::available_parallelism()
            .map_or(2, NonZero::get)
            .clamp(2, MOST_LANES);
        let piece_size = (batch.rows * row_size / lanes).clamp(SMALLEST_PIECE, LARGEST_PIECE);
        let piece_rows = (piece_size / row_size / ALIGNMENT).max(1) * ALIGNMENT;
        let pieces = cut(batch.rows, piece_rows, fetched);
        let lanes = lanes.min(pieces.len());
        let work = Work {
            function,
            geometry,
            places,
            earlier: self.stream.record_event(None).map_err(explain)?,
            pieces: Mutex::new(pieces),
            lane_size: piece_rows.min(batch.rows.next_multiple_of(ALIGNMENT)) * row_size,
        };
        // SAFETY: the caller's promise, and `loans` keeps resident memory borrowed until the end.
        let serve = || unsafe { self.serve(&work) }.inspect_err(|_| lock(&work.pieces).clear());
        thread::scope(|scope| {
            // If a thread cannot start, the others do its share.
            let others: Vec<_> = (1..lanes)
                .flat_map(|_| thread::Builder::new().spawn_scoped(scope, serve))
                .collect();
            let own = serve();
            others
                .into_iter()
                .map(|other| other.join().expect("a lane does not panic"))
                .fold(own, Result::and)
        })
    }

    /// Runs pieces on one lane until none is left.
    unsafe fn serve(&self, work: &Work<'_>) -> Result<(), Error> {
        let idle = lock(&self.idle_lanes).pop();
        let mut lane = match idle.filter(|lane| lane.pinned.len() >= work.lane_size) {
            Some(lane) => lane,
            None => Lane::new(self.stream.context(), work.lane_size.next_power_of_two())
                .map_err(explain)?,
        };
        lane.stream.wait(&work.earlier).map_err(explain)?;
        let next = || lock(&work.pieces).pop();
        while let Some(piece) = next() {
            // SAFETY: the promise of `run_in_pieces`.
            if let Err(error) = unsafe { lane.run(work, piece) } {
                // Copies may still be in flight. The first error is the one worth reporting.
                let _ = lane.stream.synchronize();
                return Err(error);
            }
        }
        lock(&self.idle_lanes).push(lane);
        Ok(())
    }
}

/// The pieces of a batch, last first.
fn cut<'a>(rows: usize, piece_rows: usize, results: Vec<(&'a mut [u8], usize)>) -> Vec<Piece<'a>> {
    let mut chunks: Vec<_> = results
        .into_iter()
        .map(|(bytes, width)| bytes.chunks_mut(piece_rows * width))
        .collect();
    let piece = |first| Piece {
        first,
        rows: piece_rows.min(rows - first),
        results: chunks
            .iter_mut()
            .filter_map(DoubleEndedIterator::next_back)
            .collect(),
    };
    (0..rows).step_by(piece_rows).rev().map(piece).collect()
}

impl Place<'_> {
    fn staged_width(&self) -> usize {
        match *self {
            Self::Resident { .. } => 0,
            Self::Sent { width, .. } | Self::Fetched { width } => width,
        }
    }
}

impl Lane {
    fn new(context: &Arc<CudaContext>, size: usize) -> Result<Self, DriverError> {
        let stream = context.new_stream()?;
        let on_gpu = stream.alloc_zeros(size)?;
        // SAFETY: it is zeroed before anything else sees it. No flags: the host must read it quickly too.
        let pinned = unsafe {
            let mut pinned = context.alloc_pinned_with_flags::<u8>(size, 0)?;
            pinned.as_mut_ptr()?.write_bytes(0, size);
            pinned
        };
        Ok(Self {
            stream,
            pinned,
            on_gpu,
        })
    }

    /// After an error, the caller must wait for the stream before it frees the lane.
    unsafe fn run(&mut self, work: &Work<'_>, piece: Piece<'_>) -> Result<(), Error> {
        let stream = &*self.stream;
        let pinned = self.pinned.as_mut_slice().map_err(explain)?;
        let base = self.on_gpu.address();
        // Results come first among the parameters, so each direction is one stretch of the lane.
        let (mut parameters, mut fetched_at, mut fetched_end, mut end) =
            (Vec::new(), Vec::new(), 0, 0);
        for place in &work.places {
            let start = end;
            end += piece.rows.next_multiple_of(ALIGNMENT) * place.staged_width();
            let mut address = base + start as u64;
            match *place {
                Place::Resident {
                    address: rows,
                    stride,
                } => address = rows + (piece.first * stride) as u64,
                Place::Sent { bytes, width } => {
                    let rows = &bytes[piece.first * width..][..piece.rows * width];
                    pinned[start..][..rows.len()].copy_from_slice(rows);
                }
                Place::Fetched { .. } => {
                    fetched_at.push(start);
                    fetched_end = end;
                }
            }
            parameters.push(address.to_le_bytes().to_vec());
        }
        parameters.push((piece.rows as u64).to_le_bytes().to_vec());

        let (fetched, sent) = pinned[..end].split_at_mut(fetched_end);
        // SAFETY: both memories are `end` bytes or longer, each parameter has `piece.rows` rows,
        // and neither memory is touched again before the stream has been waited for.
        unsafe {
            if !sent.is_empty() {
                result::memcpy_htod_async(base + fetched_end as u64, sent, stream.cu_stream())
                    .map_err(explain)?;
            }
            work.function
                .launch(stream, work.geometry.grid(piece.rows)?, &parameters)?;
            if !fetched.is_empty() {
                result::memcpy_dtoh_async(fetched, base, stream.cu_stream()).map_err(explain)?;
            }
        }
        stream.synchronize().map_err(explain)?;
        for (rows, start) in piece.results.into_iter().zip(fetched_at) {
            rows.copy_from_slice(&fetched[start..][..rows.len()]);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn pieces_cover_each_row_once_with_their_own_results() {
        let (mut wide, mut narrow) = ([0; 20], [0; 10]);
        for mut piece in cut(10, 4, vec![(&mut wide, 2), (&mut narrow, 1)]) {
            assert_eq!(piece.results[1].len(), piece.rows);
            piece
                .results
                .iter_mut()
                .for_each(|rows| rows.fill(piece.first as u8 + 1));
        }
        assert_eq!(narrow, [1, 1, 1, 1, 5, 5, 5, 5, 9, 9]);
        assert_eq!(wide[..], narrow.map(|mark| [mark; 2]).concat());
    }
}

//! The shape and arguments of a launch, held to the rules that the driver has.

use super::address::{DYNAMIC_SHARED_BASE, Region, Space};
use super::code::Code;
use super::{Buffer, Error, ErrorKind, Parameter};
use crate::ast::Function;

/// The most shared memory that any GPU gives a block, static and dynamic together.
const MAX_SHARED_BYTES: u64 = 227 << 10;

/// What `cuMemAlloc` promises.
const BUFFER_ALIGNMENT: u64 = 256;

/// How many threads run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Blocks in x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block in x, y and z.
    pub block: [u32; 3],
    /// The size of `.extern .shared` arrays.
    pub shared_bytes: u32,
}

impl Launch {
    /// `blocks` blocks of `threads` threads, along x.
    pub fn linear(blocks: u32, threads: u32) -> Self {
        Self {
            grid: [blocks, 1, 1],
            block: [threads, 1, 1],
            shared_bytes: 0,
        }
    }
}

/// The value of a parameter.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A pointer to the start of a buffer, which is a multiple of 256.
    Buffer(&'a Buffer),
    /// A pointer this many bytes into a buffer.
    BufferAt(&'a Buffer, usize),
    /// A scalar of four bytes.
    U32(u32),
    /// A scalar of eight bytes.
    U64(u64),
    /// A scalar or structure of any size, little-endian.
    Bytes(&'a [u8]),
}

fn bad_launch(message: String) -> Error {
    Error::new(ErrorKind::BadLaunch, message)
}

/// The blocks that a kernel accepts.
#[derive(Debug)]
pub(super) struct Bounds {
    most_threads: u128,
    required: Option<[u32; 3]>,
    most_dynamic_shared: u64,
}

pub(super) fn volume(shape: [u32; 3]) -> u128 {
    shape.into_iter().map(u128::from).product()
}

impl Bounds {
    pub fn of(entry: &Function, code: &Code) -> Self {
        let shape = |name: &str| {
            let directive = entry
                .directives
                .iter()
                .find(|directive| directive.name == name)?;
            let length = |axis: usize| directive.arguments.get(axis)?.parse().ok();
            Some([0, 1, 2].map(|axis| length(axis).unwrap_or(1)))
        };
        let most_threads = shape("maxntid").map_or(1024, volume).min(1024);
        Self {
            most_threads,
            required: shape("reqntid"),
            most_dynamic_shared: (MAX_SHARED_BYTES - code.static_shared_bytes() as u64)
                .min(Region::lowest_shared(&code.shared) - DYNAMIC_SHARED_BASE),
        }
    }

    pub fn check(
        &self,
        &Launch {
            grid,
            block,
            shared_bytes,
        }: &Launch,
    ) -> Result<(), Error> {
        let most = self.most_threads;
        Err(bad_launch(match self.required {
            Some(required) if required != block => {
                format!("the kernel needs a block of {required:?} threads, not {block:?}")
            }
            _ if !(1..=most).contains(&volume(block)) => {
                format!("a block must have 1 to {most} threads, not {block:?}")
            }
            _ if volume(grid) == 0 || grid[0] >> 31 != 0 || grid[1].max(grid[2]) >> 16 != 0 => {
                format!(
                    "a grid must have 1 to 2^31 - 1 blocks in x and 1 to 65535 in y and z, not {grid:?}"
                )
            }
            _ if u64::from(shared_bytes) > self.most_dynamic_shared => format!(
                "the kernel can have {} bytes of dynamic shared memory, not {shared_bytes}",
                self.most_dynamic_shared
            ),
            _ => return Ok(()),
        }))
    }
}

/// Arguments as the kernel sees them.
pub(super) struct Bound<'a> {
    /// Each buffer once, however many arguments point into it.
    pub buffers: Vec<(Region, &'a Buffer)>,
    /// The bytes of each parameter.
    pub values: Vec<Buffer>,
}

/// Gives the buffers addresses after the module's own `globals` regions.
pub(super) fn bind<'a>(
    parameters: &[Parameter],
    arguments: &[Argument<'a>],
    globals: usize,
) -> Result<Bound<'a>, Error> {
    if parameters.len() != arguments.len() {
        let (wanted, given) = (parameters.len(), arguments.len());
        return Err(bad_launch(format!(
            "the kernel takes {wanted} arguments, but got {given}"
        )));
    }
    let (mut buffers, mut values) = (Vec::<(Region, &Buffer)>::new(), Vec::new());
    for (Parameter { name, size }, argument) in parameters.iter().zip(arguments) {
        let mut pointer = |buffer: &'a Buffer, offset: usize| {
            let known = buffers
                .iter()
                .position(|known| std::ptr::eq(known.1, buffer));
            let index = known.unwrap_or(buffers.len());
            let base = Space::Global.base(globals + index, BUFFER_ALIGNMENT);
            if known.is_none() {
                buffers.push((
                    Region {
                        name: name.clone(),
                        base,
                        size: buffer.len(),
                    },
                    buffer,
                ));
            }
            base.wrapping_add(offset as u64).to_le_bytes()
        };
        let bytes: &[u8] = match *argument {
            Argument::Buffer(buffer) => &pointer(buffer, 0),
            Argument::BufferAt(buffer, offset) => &pointer(buffer, offset),
            Argument::U32(value) => &value.to_le_bytes(),
            Argument::U64(value) => &value.to_le_bytes(),
            Argument::Bytes(bytes) => bytes,
        };
        if bytes.len() != *size {
            let given = bytes.len();
            return Err(bad_launch(format!(
                "parameter `{name}` has {size} bytes, but its argument has {given}"
            )));
        }
        values.push(Buffer::from_bytes(bytes)?);
    }
    Ok(Bound { buffers, values })
}

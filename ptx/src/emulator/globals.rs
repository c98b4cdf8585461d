//! A module's `.global` and `.const` variables.

use std::collections::HashMap;

use super::address::{Region, Space};
use super::{Buffer, Error, ErrorKind};
use crate::Module;
use crate::ast::{Operand, Variable};

#[derive(Debug, Default)]
pub struct Globals {
    pub global: Vec<(Region, Buffer)>,
    pub constant: Vec<(Region, Buffer)>,
    /// Without those that are defined elsewhere, or whose initialiser is not understood.
    pub addresses: HashMap<String, (Space, u64)>,
}

impl Globals {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let mut globals = Self::default();
        let mut initialized = Vec::new();
        for variable in &module.variables {
            let (space, regions) = match variable.space.as_str() {
                "global" => (Space::Global, &mut globals.global),
                "const" => (Space::Constant, &mut globals.constant),
                _ => continue,
            };
            let is_extern = variable.attributes.iter().any(|word| word == "extern");
            let Some(size) = size(variable).filter(|_| !is_extern) else {
                continue;
            };
            if size > space.capacity() {
                let message = format!(
                    "`{}` is too large for {} memory",
                    variable.name,
                    space.name()
                );
                return Err(Error::new(ErrorKind::Invalid, message).at(variable.line));
            }
            let region = Region::of(variable, space, regions.len(), size as usize);
            globals
                .addresses
                .insert(variable.name.clone(), (space, region.base));
            initialized.extend(
                variable
                    .initializer
                    .as_ref()
                    .map(|value| (variable, value, space, regions.len())),
            );
            regions.push((region, Buffer::zeroed(size as usize)?));
        }
        for (variable, value, space, index) in initialized {
            let regions = if space == Space::Global {
                &globals.global
            } else {
                &globals.constant
            };
            let buffer = &regions[index].1;
            if globals.initialize(buffer, variable, value, 0, 0).is_none() {
                globals.addresses.remove(&variable.name);
            }
        }
        Ok(globals)
    }

    /// Writes the part of an initialiser that is `depth` braces in.
    fn initialize(
        &self,
        buffer: &Buffer,
        variable: &Variable,
        value: &Operand,
        depth: usize,
        offset: usize,
    ) -> Option<()> {
        let element = variable.element_size()? as usize;
        let address = |name: &String| self.addresses.get(name).copied();
        let bits = match value {
            Operand::Vector(items) => {
                let stride = stride(variable, depth)? as usize;
                return items.iter().enumerate().try_for_each(|(index, item)| {
                    let offset = offset.checked_add(index.checked_mul(stride)?)?;
                    self.initialize(buffer, variable, item, depth + 1, offset)
                });
            }
            Operand::Integer(bits) if !variable.ty.starts_with('f') => *bits,
            Operand::Float(text) => float_bits(text, 8 * element as u32)?,
            Operand::Name(name) => address(name)?.1,
            Operand::Offset(name, offset) => address(name)?.1.wrapping_add_signed(*offset),
            Operand::Generic(name, offset) => {
                let (space, base) = address(name)?;
                (space.window() + base).wrapping_add_signed(*offset)
            }
            _ => return None,
        };
        let bytes = bits.to_le_bytes();
        let bytes = bytes.get(..element)?;
        (offset.checked_add(element)? <= buffer.len()).then(|| buffer.write(offset, bytes))
    }
}

/// The bytes between the items of an initialiser's list that is `depth` braces in.
fn stride(variable: &Variable, depth: usize) -> Option<u64> {
    match variable.dimensions.get(depth + 1..) {
        Some(inner) => Variable {
            dimensions: inner.to_vec(),
            vector: variable.vector,
            ty: variable.ty.clone(),
            ..Variable::default()
        }
        .size(),
        None => variable.element_size(),
    }
}

/// The declared size, or for `x[] = {...}` that of the initialiser.
fn size(variable: &Variable) -> Option<u64> {
    variable.size().or_else(|| match &variable.initializer {
        Some(Operand::Vector(items)) => stride(variable, 0)?.checked_mul(items.len() as u64),
        _ => None,
    })
}

/// The bits of a literal such as `0f3F800000`, if it has that width.
pub fn float_bits(text: &str, bits: u32) -> Option<u64> {
    let prefix = if bits == 32 {
        ["0f", "0F"]
    } else {
        ["0d", "0D"]
    };
    let digits = prefix.iter().find_map(|prefix| text.strip_prefix(prefix))?;
    u64::from_str_radix(digits, 16).ok()
}

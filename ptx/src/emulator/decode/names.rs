//! Rows for registers and literals, and addresses for variables, each made at its first use.

use super::form::data_type;
use super::{Decoded, Decoder, Refusal, words};
use crate::Scoped;
use crate::ast::Variable;
use crate::emulator::Parameter;
use crate::emulator::address::{DYNAMIC_SHARED_BASE, Region, Space};
use crate::emulator::code::{Row, Special, Value, ZERO};
use crate::emulator::scalar::Type;

/// What a GPU gives a thread.
const MAX_LOCAL_BYTES: u64 = 512 << 10;

/// A variable's space, and its address there.
pub type Symbol = (Space, u64);

/// The shared memory that ptxas allows a kernel to declare.
fn most_static_shared(target: Option<&String>) -> usize {
    match target.map(String::as_str) {
        Some("sm_90a" | "sm_100a" | "sm_101a" | "sm_103a" | "sm_110a") => 227 << 10,
        Some("sm_120a" | "sm_121a") => 99 << 10,
        _ => 48 << 10,
    }
}

fn special(name: &str) -> Option<Special> {
    if let Some((vector, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
        return match vector {
            "%tid" => Some(Special::Thread(axis)),
            "%ntid" => Some(Special::BlockSize(axis)),
            "%ctaid" => Some(Special::Block(axis)),
            "%nctaid" => Some(Special::GridSize(axis)),
            _ => None,
        };
    }
    Some(Special::OfLane(match name {
        "%warpid" => return Some(Special::Warp),
        "%dynamic_smem_size" => return Some(Special::DynamicShared),
        "%laneid" => |lane| lane,
        "%lanemask_eq" => |lane| 1 << lane,
        "%lanemask_lt" => |lane| !(u32::MAX << lane),
        "%lanemask_le" => |lane| u32::MAX >> (31 - lane),
        "%lanemask_gt" => |lane| !(u32::MAX >> (31 - lane)),
        "%lanemask_ge" => |lane| u32::MAX << lane,
        "%nwarpid" => |_| 32,
        "%smid" => |_| 0,
        "%nsmid" => |_| 1,
        _ => return None,
    }))
}

impl Decoder<'_, '_> {
    pub(super) fn literal(&mut self, word: u32) -> Row {
        if let Some(&row) = self.builder.literals.get(&word) {
            return row;
        }
        let row = self.builder.given_row();
        self.builder.literals.insert(word, row);
        self.builder.code.literals.push((row, word));
        row
    }

    pub(super) fn wide_literal(&mut self, bits: u64) -> Value {
        [self.literal(bits as u32), self.literal((bits >> 32) as u32)]
    }

    pub(super) fn special(&mut self, name: &str) -> Option<Row> {
        if let Some(&row) = self.builder.specials.get(name) {
            return Some(row);
        }
        let (special, row) = (special(name)?, self.builder.given_row());
        self.builder.specials.insert(name.to_owned(), row);
        self.builder.code.specials.push((row, special));
        Some(row)
    }

    /// The width of a register, if that is what the name is.
    pub(super) fn register_bits(&self, name: &str) -> Option<u32> {
        let (whole, component) = name.split_once('.').unzip();
        let variable = self.scoped.variable(name);
        let variable = variable.or_else(|| self.scoped.variable(whole?))?;
        // Each spelling gets rows of its own, so only one is allowed.
        let is_scalar = match (variable.vector, component) {
            (Some(count), Some(axis)) => ["x", "y", "z", "w"]
                .iter()
                .take(count as usize)
                .any(|&own| own == axis),
            (vector, component) => vector.is_none() && component.is_none(),
        };
        let ty = data_type(&variable.ty).filter(|_| is_scalar && variable.space == "reg");
        ty.map(|ty| ty.bits)
    }

    /// A register that must be as wide as `ty`.
    pub(super) fn register(&mut self, name: &str, ty: Type) -> Decoded<Value> {
        let Some(bits) = self.register_bits(name) else {
            return Err(self.not_a_register(name));
        };
        if bits != ty.bits {
            let kind = |bits| match bits {
                1 => "a predicate".to_owned(),
                _ => format!("a {bits}-bit register"),
            };
            let (name, found, wanted) = (Scoped::written(name), kind(bits), kind(ty.bits));
            return Err(Refusal::Invalid(format!(
                "`{name}` is {found}, where {wanted} is needed"
            )));
        }
        if let Some(&value) = self.registers.get(name) {
            return Ok(value);
        }
        let low = self.builder.rows(words(ty).len());
        let value = [low, if bits == 64 { low + 1 } else { ZERO }];
        self.registers.insert(name.to_owned(), value);
        self.builder
            .code
            .registers
            .push((low, Scoped::written(name).to_owned()));
        Ok(value)
    }

    fn not_a_register(&self, name: &str) -> Refusal {
        const ELSEWHERE: [&str; 8] = [
            "%clock",
            "%globaltimer",
            "%envreg",
            "%pm",
            "%cluster",
            "%ncluster",
            "%gridid",
            "%total_smem",
        ];
        let (module, written) = (self.builder.module, Scoped::written(name));
        let is_foreign = ELSEWHERE.iter().any(|prefix| name.starts_with(prefix))
            || module
                .variables
                .iter()
                .any(|variable| variable.name == name)
            || module
                .functions
                .iter()
                .any(|function| function.name == name);
        match self.scoped.variable(name) {
            Some(variable) if variable.space != "reg" => {
                Refusal::Invalid(format!("`{written}` is not a register"))
            }
            None if !is_foreign => Refusal::Invalid(format!("`{written}` is not declared")),
            _ => Refusal::Unsupported(format!("the emulator cannot give `{written}` a value")),
        }
    }

    /// The variable of this name, if it is one.
    pub(super) fn symbol(&mut self, name: &str) -> Decoded<Option<Symbol>> {
        if let Some(index) = self.scoped.variable_index(name) {
            let variable = &self.scoped.variables[index];
            if variable.space == "reg" {
                return Ok(None);
            }
            if !self.variables.contains_key(&index) {
                let symbol = self.allocate(variable)?;
                self.variables.insert(index, symbol);
            }
            return Ok(Some(self.variables[&index]));
        }
        if let Some(&symbol) = self.builder.globals.addresses.get(name) {
            return Ok(Some(symbol));
        }
        if let Some(&address) = self.builder.shared.get(name) {
            return Ok(Some((Space::Shared, address)));
        }
        let mut variables = self.builder.module.variables.iter();
        let Some(variable) = variables.find(|known| known.name == name && known.space == "shared")
        else {
            return Ok(None);
        };
        let symbol = self.allocate(variable)?;
        self.builder.shared.insert(name.to_owned(), symbol.1);
        Ok(Some(symbol))
    }

    fn allocate(&mut self, variable: &Variable) -> Decoded<Symbol> {
        let name = &variable.name;
        let too_large = |space: &str, bytes: u64| {
            Refusal::Invalid(format!(
                "`{name}` takes {space} memory past its limit of {bytes} bytes"
            ))
        };
        let code = &mut self.builder.code;
        match (variable.space.as_str(), variable.size()) {
            ("shared", None) => {
                // All arrays without a length are the same memory.
                let index = *code.dynamic_shared.get_or_insert(code.shared.len());
                if index == code.shared.len() {
                    code.shared.push(Region {
                        name: name.clone(),
                        base: DYNAMIC_SHARED_BASE,
                        size: 0,
                    });
                }
                Ok((Space::Shared, code.shared[index].base))
            }
            ("shared", Some(size)) => {
                let most = most_static_shared(self.builder.module.target.first());
                let room = most - code.static_shared_bytes();
                let region = Some(size)
                    .filter(|&size| size <= room as u64)
                    .and_then(|size| Region::shared(variable, size as usize, &code.shared))
                    .ok_or_else(|| too_large("shared", most as u64))?;
                code.shared.push(region.clone());
                Ok((Space::Shared, region.base))
            }
            ("local" | "param", Some(size)) => {
                if size > MAX_LOCAL_BYTES - self.builder.local_bytes {
                    return Err(too_large("local", MAX_LOCAL_BYTES));
                }
                self.builder.local_bytes += size;
                let region = Region::of(variable, Space::Local, code.locals.len(), size as usize);
                let first = self.builder.rows(region.size.div_ceil(4));
                self.builder.code.locals.push((region.clone(), first));
                Ok((Space::Local, region.base))
            }
            (space, _) => Err(Refusal::Unsupported(format!(
                "the emulator cannot place `.{space} {name}` inside a function"
            ))),
        }
    }

    /// The rows of a register, or of a variable in local memory, as a call copies them.
    pub(super) fn rows_of(&mut self, name: &str) -> Decoded<Vec<Row>> {
        if let Some((Space::Local, address)) = self.symbol(name)? {
            let (region, first) = &self.builder.code.locals[Space::Local.index(address)];
            return Ok((*first..).take(region.size.div_ceil(4)).collect());
        }
        let ty = Type::unsigned(self.register_bits(name).unwrap_or(32));
        Ok(self.register(name, ty)?[words(ty)].to_vec())
    }

    /// The rows of a function's results and parameters. A kernel's go in constant memory.
    pub(super) fn signature(&mut self) -> Decoded<Vec<Vec<Row>>> {
        let function = self.function;
        let variables = function.returns.iter().chain(&function.parameters);
        if !function.is_entry {
            return variables
                .map(|variable| self.rows_of(&variable.name))
                .collect();
        }
        if !function.returns.is_empty() {
            return Err(Refusal::Invalid("a kernel cannot have results".into()));
        }
        for (index, variable) in variables.enumerate() {
            let size = variable
                .size()
                .filter(|&size| size <= Space::Constant.capacity());
            let size = size.ok_or(Refusal::Unknown)? as usize;
            let place = self.builder.globals.constant.len() + index;
            let region = Region::of(variable, Space::Constant, place, size);
            self.variables.insert(index, (Space::Constant, region.base));
            self.builder.code.parameter_regions.push(region);
            self.builder.code.parameters.push(Parameter {
                name: variable.name.clone(),
                size,
            });
        }
        Ok(Vec::new())
    }
}

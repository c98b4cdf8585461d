//! The parameters: results, operands, and for a kernel a count of rows. A launcher's kernel may have a
//! pointer to scratch memory after that.

use crate::Error;
use crate::flow::Program;
use crate::passing::{self, Passing};
use carry_chain_ptx::Module;
use carry_chain_ptx::ast::{Function, Variable};
use carry_chain_syntax::{Kind, Modulus, Shape, Spec};
use num_bigint::BigUint;
use num_traits::One;

/// A result or an operand. A kernel has an array of it, with one row for each thread.
pub struct Column {
    /// For messages.
    pub name: String,
    /// In one row. Only a `bool` has 1, and all else has whole words.
    pub bytes: usize,
    /// How many numbers a row holds.
    pub count: usize,
    /// How a function takes it. A kernel has pointers to all.
    pub passing: Passing,
    pub is_signed: bool,
    /// If it holds residues: each is below this many times the modulus.
    pub multiple: Option<u32>,
    /// Each of its numbers is promised to be below 2^this.
    pub most_bits: Option<u32>,
}

impl Column {
    /// A cell is a 32-bit word, or the one byte of a `bool`.
    pub fn cell_bytes(&self) -> usize {
        self.bytes.min(4)
    }

    /// In one of its numbers.
    pub fn bits(&self) -> usize {
        8 * self.bytes / self.count
    }

    /// What each of its numbers is below, as it is stored.
    pub fn limit(&self, modulus: &BigUint) -> BigUint {
        let bits = if self.bytes == 1 { 1 } else { self.bits() };
        let storable =
            BigUint::one() << self.most_bits.map_or(bits, |most| bits.min(most as usize));
        match self.multiple {
            Some(multiple) => storable.min(modulus * multiple),
            None => storable,
        }
    }

    /// The numbers in `row`, as they are stored.
    pub fn numbers(&self, row: &BigUint) -> Vec<BigUint> {
        let mask = (BigUint::one() << self.bits()) - 1u32;
        (0..self.count)
            .map(|index| (row >> (index * self.bits())) & &mask)
            .collect()
    }
}

pub struct Interface {
    pub results: Vec<Column>,
    pub operands: Vec<Column>,
    /// 1 for a spec without `mod`, and the most that it can be if it is an operand.
    pub greatest_modulus: BigUint,
    pub modulus_operand: Option<usize>,
    /// The spec divides by 2, so its modulus is promised to be odd.
    pub is_modulus_odd: bool,
}

impl Interface {
    pub fn of(spec: &Spec) -> Result<Self, Error> {
        let bytes = |shape: &Shape| match shape {
            Shape::Bool => Ok(1),
            Shape::Word => Ok(4),
            Shape::Limbs(length) => Ok(4 * spec.words(length).ok_or(Error::Symbolic)?),
            Shape::Prepared => Err(Error::Prepared),
        };
        spec.words(&spec.limbs).ok_or(Error::Symbolic)?;
        spec.check_inline().map_err(|_| Error::AcrossRows)?;
        let shapes = spec.result_shapes();
        let results = shapes.iter().enumerate().map(|(index, shape)| {
            let scalars = spec
                .outputs
                .get(index)
                .map(|output| &spec.results[output.results.clone()]);
            let is_residue =
                scalars.is_some_and(|scalars| spec.node(scalars[0]).kind == Kind::Residue);
            Ok(Column {
                name: match shapes.len() {
                    1 => "the result".to_owned(),
                    _ => format!("result {}", index + 1),
                },
                bytes: bytes(shape)?,
                count: scalars.map_or(1, <[_]>::len),
                passing: Passing::Pointer,
                is_signed: spec.signed && !is_residue,
                multiple: is_residue.then_some(1 + u32::from(spec.lazy)),
                most_bits: None,
            })
        });
        let operands = spec.operands.iter().map(|operand| {
            let is_native =
                operand.dimensions.is_empty() && spec.native_type(&operand.shape, false).is_some();
            Ok(Column {
                name: format!("`{}`", operand.name),
                bytes: bytes(&operand.shape)?,
                count: operand.count(),
                passing: match is_native || matches!(operand.shape, Shape::Bool | Shape::Word) {
                    true => Passing::Value,
                    false => Passing::Pointer,
                },
                is_signed: operand.signed,
                multiple: operand.is_residue.then_some(1 + u32::from(operand.lazy)),
                most_bits: operand.bits,
            })
        });
        let operands = operands.collect::<Result<Vec<_>, Error>>()?;
        let (greatest_modulus, modulus_operand) = match spec.modulus {
            Some(Modulus::Constant(ref modulus)) => (modulus.clone(), None),
            Some(Modulus::Operand(index)) => {
                (operands[index].limit(&BigUint::ZERO) - 1u32, Some(index))
            }
            None => (BigUint::one(), None),
        };
        Ok(Self {
            results: results.collect::<Result<_, Error>>()?,
            operands,
            greatest_modulus,
            modulus_operand,
            is_modulus_odd: spec.needs_odd_modulus(),
        })
    }

    /// The modulus that goes with these operands.
    pub fn modulus<'a>(&'a self, operands: &'a [BigUint]) -> &'a BigUint {
        self.modulus_operand
            .map_or(&self.greatest_modulus, |index| &operands[index])
    }

    /// Whether these operands are in range.
    pub fn admits(&self, operands: &[BigUint]) -> bool {
        let modulus = self.modulus(operands);
        let is_below_limit = |(column, row): (&Column, &BigUint)| {
            column
                .numbers(row)
                .iter()
                .all(|number| *number < column.limit(modulus))
        };
        modulus.bits() > 0
            && (modulus.bit(0) || !self.is_modulus_odd)
            && self.operands.iter().zip(operands).all(is_below_limit)
    }

    /// The function called `name`, or the module's one kernel, if it has these parameters. Notes
    /// which operands it takes by value.
    pub fn function<'a>(
        &mut self,
        module: &'a Module,
        name: Option<&str>,
    ) -> Result<&'a Function, Error> {
        let function = match (name, &Vec::from_iter(module.entries())[..]) {
            (Some(name), _) => find(module, name, |function| self.fits(function))?,
            (None, &[entry]) => entry,
            (None, entries) => return Err(Error::Kernels(entries.len())),
        };
        if self.fits(function) && module.address_size == Some(64) {
            self.note_passing(module, function);
            return Ok(function);
        }
        let (line, results, operands) = (function.line, self.results.len(), self.operands.len());
        Err(match function.is_entry {
            true => Error::Parameters {
                line,
                results,
                operands,
            },
            false => Error::FunctionParameters {
                line,
                results,
                operands,
            },
        })
    }

    /// Whether each parameter of `function` has the size of a pointer, or of its operand.
    fn fits(&self, function: &Function) -> bool {
        let count = self.results.len() + self.operands.len() + usize::from(function.is_entry);
        let has_right_size = |(index, parameter): (usize, &Variable)| {
            let operand = index.checked_sub(self.results.len());
            match operand.filter(|_| !function.is_entry) {
                Some(operand) => {
                    let column = &self.operands[operand];
                    parameter.size() == Some(column.bytes.max(4) as u64)
                        || parameter.size() == Some(8) && column.passing != Passing::Value
                }
                None => parameter.size() == Some(8),
            }
        };
        let last = function.parameters.last();
        let has_scratch =
            function.is_entry && last.is_some_and(|last| last.name.ends_with("_scratch"));
        function.parameters.len() == count + usize::from(has_scratch)
            && function.returns.is_empty()
            && function.parameters.iter().enumerate().all(has_right_size)
    }

    fn note_passing(&mut self, module: &Module, function: &Function) {
        let parameters = &function.parameters[self.results.len()..];
        for (column, parameter) in self.operands.iter_mut().zip(parameters) {
            column.passing = match (parameter.size(), column.bytes) {
                _ if function.is_entry => Passing::Pointer,
                _ if column.passing == Passing::Value => Passing::Value,
                (Some(8), 8) => passing::of(&Program::new(module, function), &parameter.name),
                (Some(8), _) => Passing::Pointer,
                _ => Passing::Value,
            };
        }
    }
}

/// The one function whose name is `name`, as the PTX has it or as its source did. Of several
/// overloads, the one that `fits`.
fn find<'a>(
    module: &'a Module,
    name: &str,
    fits: impl Fn(&Function) -> bool,
) -> Result<&'a Function, Error> {
    if let Some(function) = module.function(name) {
        return Ok(function);
    }
    let wanted = Vec::from_iter(name.split("::"));
    let defined = || {
        module
            .functions
            .iter()
            .filter(|function| function.body.is_some())
    };
    // nvcc marks with `$` the copies that it makes for particular callers.
    let originals = defined().filter(|function| !function.name.contains('$'));
    let mut found =
        Vec::from_iter(originals.filter(|function| source_path(&function.name).ends_with(&wanted)));
    let is_overload =
        |function: &&Function| source_path(&function.name) == source_path(&found[0].name);
    if found.iter().all(is_overload) && found.iter().any(|function| fits(function)) {
        found.retain(|function| fits(function));
    }
    let list = |functions: Vec<&Function>| {
        let names = Vec::from_iter(
            functions
                .iter()
                .take(20)
                .map(|function| format!("`{}`", function.name)),
        );
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        }
    };
    match found[..] {
        [function] => Ok(function),
        [] => Err(Error::NoFunction {
            name: name.to_owned(),
            choices: list(defined().collect()),
        }),
        _ => Err(Error::Overloaded {
            name: name.to_owned(),
            choices: list(found),
        }),
    }
}

/// A variable's name as its source had it.
pub fn source_name(symbol: &str) -> &str {
    // nvcc puts a counted name of the file before a static one.
    let own = symbol.strip_prefix("__nv_static_").and_then(|rest| {
        let (length, rest) = rest.split_once('_')?;
        rest.get(length.parse().ok()?..)?.strip_prefix('_')
    });
    let own = own.unwrap_or(symbol);
    source_path(own).pop().unwrap_or(own)
}

/// The namespaces and the name in a symbol that is mangled as in C++, without template arguments.
fn source_path(symbol: &str) -> Vec<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return Vec::new();
    };
    let (mut rest, mut path, mut depth) =
        (mangled.trim_start_matches(['N', 'K', 'L']), Vec::new(), 0);
    while let Some(first) = rest.chars().next() {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let part = rest[..digits]
            .parse()
            .ok()
            .and_then(|length| rest[digits..].split_at_checked(length));
        rest = match (part, first) {
            (Some((part, after)), _) => {
                path.extend((depth == 0).then_some(part));
                after
            }
            (None, 'E') if depth == 0 => break,
            (None, 'L') if depth > 0 => rest.split_once('E').map_or("", |literal| literal.1),
            (None, 'S' | 'T') if depth > 0 => {
                rest.split_once('_').map_or("", |reference| reference.1)
            }
            (None, _) => {
                depth += i32::from(first == 'I' || first == 'N') - i32::from(first == 'E');
                &rest[first.len_utf8()..]
            }
        };
        if !mangled.starts_with('N') {
            break;
        }
    }
    // rustc ends a path with a hash.
    path.pop_if(|last| {
        last.len() == 17 && last.starts_with('h') && u64::from_str_radix(&last[1..], 16).is_ok()
    });
    path
}

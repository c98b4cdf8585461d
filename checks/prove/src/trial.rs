//! The inputs that the search tries and the emulator's results for them, for other checkers.

use std::time::Instant;

use carry_chain_ptx::Module;
use carry_chain_ptx::ast::Function;
use carry_chain_syntax::Spec;
use num_bigint::BigUint;

use crate::Error;
use crate::flow::Program;
use crate::interface::{Column, Interface};
use crate::passing::Passing;
use crate::search::Search;

/// A parameter of the code that is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A pointer to where a result goes.
    Result {
        /// In one row.
        bytes: usize,
    },
    /// A pointer to an operand.
    Operand {
        /// In one row.
        bytes: usize,
    },
    /// An operand that a device function takes by value.
    Value {
        /// In one row.
        bytes: usize,
    },
    /// A kernel's count of rows, which comes last.
    Count,
}

impl Parameter {
    /// The size of one row's value.
    pub fn bytes(self) -> usize {
        match self {
            Self::Result { bytes } | Self::Operand { bytes } | Self::Value { bytes } => bytes,
            Self::Count => 0,
        }
    }
}

/// A kernel or a device function that has the parameters of a spec.
pub struct Trial<'a> {
    module: &'a Module,
    function: &'a Function,
    parameters: Vec<Parameter>,
    search: Search<'a>,
}

impl<'a> Trial<'a> {
    /// Gives `user` the function of `ptx` that [`crate::prove`] would judge.
    pub fn with<T>(
        spec: &Spec,
        ptx: &str,
        function: Option<&str>,
        user: impl FnOnce(&mut Trial) -> T,
    ) -> Result<T, Error> {
        let mut interface = Interface::of(spec)?;
        let module = crate::parse(ptx)?;
        let function = interface.function(&module, function)?;
        let program = Program::new(&module, function);
        let result = |&Column { bytes, .. }| Parameter::Result { bytes };
        let operand = |&Column { bytes, passing, .. }| match passing {
            Passing::Value if !function.is_entry => Parameter::Value { bytes },
            _ => Parameter::Operand { bytes },
        };
        let parameters = (interface.results.iter().map(result))
            .chain(interface.operands.iter().map(operand))
            .chain(function.is_entry.then_some(Parameter::Count));
        Ok(user(&mut Trial {
            module: &module,
            function,
            parameters: parameters.collect(),
            search: Search::new(spec, &interface, &program, ptx, Instant::now())?,
        }))
    }

    /// All of the PTX.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The kernel or device function.
    pub fn function(&self) -> &'a Function {
        self.function
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The next rows of operands in range, which favour the values on which carries go wrong.
    pub fn rows(&mut self, count: usize) -> Vec<Vec<BigUint>> {
        (0..count).map(|_| self.search.inputs.row()).collect()
    }

    /// The results for each row, with a thread for each, unless the emulator cannot give them.
    pub fn run(&self, rows: &[Vec<BigUint>]) -> Option<Vec<Vec<BigUint>>> {
        let search = &self.search;
        let blocks = search.blocks(rows.len());
        search.launch(search.kernel.as_ref()?, rows, blocks).ok()
    }
}

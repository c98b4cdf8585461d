//! A formula as statements: read every operand, compute, then write the results.

use crate::host::interface::{assertions, printer};
use crate::host::place::{Place, Wanted, load, store};
use crate::ir::{ArrayId, Statement, walk};
use crate::print::body::Routines;
use crate::print::code::Code;
use crate::print::cuda::Cpp;
use crate::print::scope::Scope;
use carry_chain_syntax::Spec;
use std::slice;

pub struct Body<'a> {
    pub spec: &'a Spec,
    pub scope: &'a Scope<'a>,
    pub operands: &'a [Place],
    /// `None` for one that is not wanted.
    pub results: Vec<Option<&'a Place>>,
}

impl Body<'_> {
    pub fn print(&self, mut cpp: Cpp, routines: Option<&mut Routines>) -> Code {
        let scope = self.scope;
        let mut printer = printer(self.spec, scope, &mut cpp);
        printer.routines = routines;
        printer.declare();
        for (operand, place) in scope.program.operands.iter().zip(self.operands) {
            load(
                &mut printer,
                &operand.storage,
                slice::from_ref(place),
                Wanted::Read,
            );
            let mut words = operand.storage.words().iter();
            if operand.storage.array().is_none() && words.all(|&x| scope.reads(x) == 0) {
                printer.code.line(format!("(void){};", place.variable));
            }
            if let Some(array) = operand.storage.array().filter(|&x| !is_read(scope, x)) {
                printer.code.line(format!("(void){};", scope.array(array)));
            }
        }
        printer.block(&scope.program.body);
        for (storage, place) in scope.program.results.iter().zip(&self.results) {
            if let Some(place) = place {
                store(&mut printer, storage, slice::from_ref(place));
                continue;
            }
            // This marks it as used, which to nvcc a cast alone does not.
            let words = storage.words().iter().map(|&word| scope.word(word));
            for name in words.chain(storage.array().map(|array| scope.array(array))) {
                printer.code.line(format!("(void)({name} + 0);"));
            }
        }
        printer.code
    }
}

fn is_read(scope: &Scope, array: ArrayId) -> bool {
    walk(&scope.program.body).any(|x| matches!(x, Statement::Load(_, from, _) if *from == array))
}

/// What the symbolic lengths must satisfy.
pub fn check_lengths(spec: &Spec, scope: &Scope, code: &mut Code) {
    for assertion in assertions(spec, scope) {
        // nvcc would print a backtick as `?`.
        let message = assertion.message.replace('`', "'");
        code.line(format!(
            "static_assert({}, \"{message}\");",
            assertion.condition
        ));
    }
}

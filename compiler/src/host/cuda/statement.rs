//! One `carry_chain!< >;` as C++ with no directive and no new line.

use super::binding::{Binding, spell, tokens};
use super::body::{Body, check_lengths};
use super::types;
use crate::host::form::Form;
use crate::host::place::Place;
use crate::host::types::Type;
use crate::host::warning;
use crate::ir::Array;
use crate::print::code::Code;
use crate::print::cuda::Cpp;
use crate::print::scope::{Language, Scope, Symbol};
use carry_chain_syntax::{Error, Parsed, Span, Statement, parse_cuda};
use std::collections::HashMap;

pub struct Expansion {
    /// What replaces the statement.
    pub text: String,
    /// The lines that a type needs before it, outside any class.
    pub library: String,
    pub warning: Option<Error>,
}

/// Expands `whole`, whose type or destinations and spec are `inside`.
pub fn expand(source: &str, whole: Span, inside: Span) -> Result<Expansion, Vec<Error>> {
    let mut output = Output::new(source, whole);
    let mut library = String::new();
    let warning = match parse_cuda(source, inside)? {
        Parsed::Formula(statement) => {
            formula(source, whole, &statement, &mut output)?;
            warning::of_formula(&statement.spec)
        }
        Parsed::Type(declaration) => {
            let this = Type::new(&declaration, Language::Cpp)?;
            output.text = types::define(&this, Cpp::Line).joined();
            library = types::library(&this)?;
            warning::of_type(&declaration)
        }
    };
    output.catch_up(whole.end);
    Ok(Expansion {
        text: output.text + ";",
        library,
        warning,
    })
}

fn formula(
    source: &str,
    whole: Span,
    statement: &Statement,
    output: &mut Output,
) -> Result<(), Error> {
    let spec = &statement.spec;
    let program = crate::lower(spec)?;
    let mut prefix = "_cc_".to_owned();
    while source[whole.start..whole.end].contains(&prefix) {
        prefix += "c_";
    }
    let symbol = |(index, &(span, _))| Symbol {
        span,
        name: format!("{prefix}length{index}"),
    };
    let symbols = spec.symbols.iter().enumerate().map(symbol).collect();
    let scope = Scope::new(&program, Language::Cpp, &prefix, symbols);

    let mut start = Code::default();
    start.line(format!("do {{ /* {} */", spec.text));
    for Symbol { span, name } in &scope.symbols {
        // Braces refuse a length that is negative or too large for the type.
        let text = spell(&tokens(source, *span));
        start.line(format!("constexpr unsigned {name}{{({text})}};"));
    }
    check_lengths(spec, &scope, &mut start);
    output.text += &start.joined();

    let mut places = Places::new(statement, &scope);
    let mut after = Code::default();
    places.bindings.sort_by_key(|binding| binding.text.start);
    for binding in &places.bindings {
        let mut code = Code::default();
        binding.declare(source, &scope, &mut code, &mut after)?;
        output.catch_up(binding.text.start);
        output.text += &format!(" {}", code.joined());
    }

    let body = Body {
        spec,
        scope: &scope,
        operands: &places.operands,
        results: places.results.iter().map(Option::as_ref).collect(),
    };
    let mut body = body.print(Cpp::Statement, None).joined();
    // A table's commas need parentheses around them, in case this is a macro's argument.
    if program
        .arrays
        .iter()
        .any(|x| matches!(x, Array::Constant(_)))
    {
        body = format!("([&] {{ {body} }}());");
    }
    let mut end = Code::default();
    end.line(body);
    end.append(after);
    output.text += &format!(" {} }} while (0)", end.joined());
    Ok(())
}

/// Where a statement's operands and results are.
#[derive(Default)]
struct Places<'a> {
    /// One for each name.
    bindings: Vec<Binding<'a>>,
    positions: HashMap<&'a str, usize>,
    operands: Vec<Place>,
    results: Vec<Option<Place>>,
}

impl<'a> Places<'a> {
    fn new(statement: &'a Statement, scope: &Scope) -> Self {
        let Statement { destinations, spec } = statement;
        let mut places = Self::default();
        for (operand, form) in spec.operands.iter().zip(Form::operands(spec)) {
            let text = operand.binding.unwrap_or(operand.span);
            let binding = places.binding(&operand.name, text, scope);
            binding.read = Some(form.clone());
            let place = Place::new(binding.variable.clone(), form);
            places.operands.push(place);
        }
        for (destination, form) in destinations.iter().zip(Form::results(spec)) {
            if destination.name == "_" {
                places.results.push(None);
                continue;
            }
            let text = destination.binding.unwrap_or(destination.span);
            let binding = places.binding(&destination.name, text, scope);
            binding.written = Some(form.clone());
            let place = Place::new(binding.variable.clone(), form);
            places.results.push(Some(place));
        }
        places
    }

    fn binding(&mut self, name: &'a str, text: Span, scope: &Scope) -> &mut Binding<'a> {
        let position = *self.positions.entry(name).or_insert(self.bindings.len());
        if position == self.bindings.len() {
            self.bindings.push(Binding {
                name,
                text,
                variable: scope.local(&format!("place{position}")),
                read: None,
                written: None,
            });
        }
        &mut self.bindings[position]
    }
}

/// The expansion, among the statement's own comments and line ends, so that a compiler's message
/// about a binding names the binding's line.
struct Output<'a> {
    text: String,
    /// What lies between the statement's tokens, by position, last first.
    gaps: Vec<(usize, &'a str)>,
}

impl<'a> Output<'a> {
    fn new(source: &'a str, whole: Span) -> Self {
        let mut gaps = Vec::new();
        for pair in tokens(source, whole).windows(2).rev() {
            let start = pair[0].span.end;
            let gap = &source[start..pair[1].span.start];
            if gap.contains(['\n', '\r', '/']) {
                gaps.push((start, gap));
            }
        }
        let text = String::new();
        Self { text, gaps }
    }

    fn catch_up(&mut self, position: usize) {
        while let Some((_, gap)) = self.gaps.pop_if(|(start, _)| *start < position) {
            self.text += gap;
        }
    }
}

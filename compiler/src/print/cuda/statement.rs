//! One `carry_chain!< >;` as C++ with no directive and no new line.

use super::backend::Cpp;
use super::check::{check, describe, is_integer, scalar};
use super::types;
use crate::ir::Array;
use crate::print::code::Code;
use crate::print::form::Form;
use crate::print::place::Place;
use crate::print::spell::{Language, Scope};
use carry_chain_syntax::{Error, Lexer, Parsed, Span, Statement, Token, TokenKind, parse_cuda};
use std::collections::HashMap;

/// The text that replaces `whole`, whose type or destinations and spec are `inside`.
pub fn expand(source: &str, whole: Span, inside: Span) -> Result<String, Vec<Error>> {
    let mut output = Output::new(source, whole);
    match parse_cuda(source, inside)? {
        Parsed::Formula(statement) => formula(source, whole, &statement, &mut output)?,
        Parsed::Type(declaration) => output.text = types::define(&declaration, Cpp::Line)?.joined(),
    }
    output.catch_up(whole.end);
    Ok(output.text + ";")
}

fn formula(
    source: &str,
    whole: Span,
    statement: &Statement,
    output: &mut Output,
) -> Result<(), Error> {
    let Statement { destinations, spec } = statement;
    let program = crate::lower(spec)?;
    let mut prefix = "_cc_".to_owned();
    while source[whole.start..whole.end].contains(&prefix) {
        prefix += "c_";
    }
    let symbols = (0..spec.symbols.len()).map(|index| format!("{prefix}length{index}"));
    let scope = Scope::new((spec, &program), Language::Cpp, &prefix, symbols.collect());

    let (mut bindings, mut positions) = (Vec::<Binding>::new(), HashMap::new());
    let mut place = |name, text, form: Form, is_written| {
        let position = *positions.entry(name).or_insert(bindings.len());
        let variable = scope.local(&format!("place{position}"));
        if position == bindings.len() {
            bindings.push(Binding {
                name,
                text,
                variable: variable.clone(),
                read: None,
                written: None,
            });
        }
        let Binding { read, written, .. } = &mut bindings[position];
        let slot = if is_written { written } else { read };
        *slot = Some(form.clone());
        Place::new(variable, form, "")
    };
    let (mut operands, mut results) = (vec![], vec![]);
    for (x, form) in spec.operands.iter().zip(Form::operands(spec)) {
        operands.push(place(&x.name, x.binding.unwrap_or(x.span), form, false));
    }
    for (x, form) in destinations.iter().zip(Form::results(spec)) {
        let text = x.binding.unwrap_or(x.span);
        results.push((x.name != "_").then(|| place(&x.name, text, form, true)));
    }

    // A table's commas need parentheses around them, in case this is a macro's argument.
    let has_table = (program.arrays.iter()).any(|array| matches!(array, Array::Constant(_)));
    let (open, close) = match has_table {
        true => ("([&] {", "}());"),
        false => ("", ""),
    };
    let (mut code, mut after) = (Code::default(), Code::default());
    code.line(format!("do {{ /* {} */", spec.text));
    for (length, &(span, _)) in scope.symbols.iter().zip(&spec.symbols) {
        // Braces refuse a length that is negative or too large for the type.
        let text = spell(&tokens(source, span));
        code.line(format!("constexpr unsigned {length}{{({text})}};"));
    }
    code.lines(&scope.requirements());
    output.text += &code.joined();
    bindings.sort_by_key(|binding| binding.text.start);
    for binding in &bindings {
        let mut code = Code::default();
        binding.declare(source, &scope, &mut code, &mut after)?;
        output.catch_up(binding.text.start);
        output.text += &format!(" {}", code.joined());
    }
    let mut code = Code::default();
    code.line(open);
    code.append(Cpp::Statement.body(&scope, (&operands, &results), None));
    code.line(close);
    code.append(after);
    output.text += &format!(" {} }} while (0)", code.joined());
    Ok(())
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
        let between = |start, end| (start, &source[start..end]);
        let gap = |pair: &[Token]| between(pair[0].span.end, pair[1].span.start);
        let mut gaps = Vec::from_iter(tokens(source, whole).windows(2).rev().map(gap));
        gaps.retain(|(_, text)| text.contains(['\n', '\r', '/']));
        let text = String::new();
        Self { text, gaps }
    }

    fn catch_up(&mut self, position: usize) {
        while let Some((_, gap)) = self.gaps.pop_if(|(start, _)| *start < position) {
            self.text += gap;
        }
    }
}

/// A name of the user's, whose C++ is evaluated once even if it is both read and written.
struct Binding<'a> {
    name: &'a str,
    text: Span,
    variable: String,
    read: Option<Form>,
    written: Option<Form>,
}

impl Binding<'_> {
    /// Declares the variable in `code`. What must follow the results' stores goes in `after`.
    fn declare(
        &self,
        source: &str,
        scope: &Scope,
        code: &mut Code,
        after: &mut Code,
    ) -> Result<(), Error> {
        let (variable, tokens) = (&self.variable, tokens(source, self.text));
        let mut forms = Vec::from_iter(self.read.iter().chain(&self.written));
        forms.dedup();
        if let Some(elements) = list(&tokens) {
            let mut faults = forms.iter().filter_map(|form| self.fault(form, &elements));
            if let Some(message) = faults.next() {
                return Err(Error::new(self.text, message));
            }
            self.declare_list(&elements, forms[0], code, after);
        } else {
            let kind = match forms[0] {
                _ if self.written.is_some() => "auto&&",
                Form { bits: 1, .. } => "const bool",
                Form { lengths, .. } if lengths.is_empty() => "const auto",
                _ => "const auto&",
            };
            code.line(format!("{kind} {variable} = ({});", spell(&tokens)));
        }
        let checks = (forms.iter()).filter_map(|form| check(form, variable, self.name, scope));
        checks.for_each(|check| code.line(check));
        Ok(())
    }

    /// Why a list of `elements` cannot have `form`.
    fn fault(&self, form: &Form, elements: &[&[Token]]) -> Option<String> {
        let (name, count) = (self.name, elements.len());
        if elements.iter().any(|element| element.is_empty()) {
            return Some("this list has an empty element: remove the extra `,`".to_owned());
        }
        let [limbs] = &form.lengths[..] else {
            let kind = describe(form);
            return Some(format!(
                "`{name}` is {kind}, not a list: remove the brackets"
            ));
        };
        let limbs = limbs.constant().filter(|&limbs| limbs as usize != count)?;
        Some(format!(
            "`{name}` needs a list of {limbs}, and this is a list of {count}: give one element for each limb"
        ))
    }

    /// Gathers the elements in an array, and scatters it again if it is written.
    fn declare_list(&self, elements: &[&[Token]], form: &Form, code: &mut Code, after: &mut Code) {
        let (Self { name, variable, .. }, limb) = (self, scalar(form));
        code.line(format!("{limb} {variable}[{}] = {{}};", elements.len()));
        for (index, element) in elements.iter().enumerate() {
            let (text, held) = (spell(element), format!("{variable}_{index}"));
            // A literal has no width of its own, and braces refuse one that does not fit.
            if matches!(element, [only] if only.kind == TokenKind::Number) && self.written.is_none()
            {
                code.line(format!("{variable}[{index}] = {{{text}}};"));
                continue;
            }
            let kind = (self.written.as_ref()).map_or("const auto", |_| "auto&");
            code.line(format!("{kind} {held} = ({text});"));
            let (bits, holds) = (form.bits, is_integer(&held, form.bits));
            let message = format!("each element of '{name}' must be a {bits}-bit integer");
            code.line(format!(r#"static_assert({holds}, "{message}");"#));
            if self.read.is_some() {
                let cast = format!("static_cast<{limb}>({held})");
                code.line(format!("{variable}[{index}] = {cast};"));
            }
            if self.written.is_some() {
                after.line(format!("{held} = {variable}[{index}];"));
            }
        }
    }
}

fn tokens(source: &str, span: Span) -> Vec<Token> {
    Lexer::new(source, span).collect()
}

/// The tokens on one line, without comments.
fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].span.end < token.span.start {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

/// The elements of `[x, y, z]`, unless the tokens are anything else, such as a lambda's call.
fn list(tokens: &[Token]) -> Option<Vec<&[Token]>> {
    let [open, inner @ .., _] = tokens else {
        return None;
    };
    if open.text != "[" && open.text != "{" {
        return None;
    }
    let (mut elements, mut start, mut depth) = (vec![], 0, 0usize);
    for (index, token) in inner.iter().enumerate() {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close => depth = depth.checked_sub(1)?,
            _ if depth == 0 && token.text == "," => {
                elements.push(&inner[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    elements.extend(Some(&inner[start..]).filter(|last| !last.is_empty()));
    Some(elements)
}

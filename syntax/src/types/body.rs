//! The `fn`s and `const`s in a type's braces.

use std::collections::HashSet;

use super::clauses::Clauses;
use super::{Constant, Function, placed, take_prefix};
use crate::limits::{MAX_STEPS, too_many_steps};
use crate::parse::parse_table;
use crate::read::expression::Reader;
use crate::read::text::spell;
use crate::read::token::Cursor;
use crate::read::tree::{Definition, Parameter, Pattern, Statement};
use crate::{Error, Length, Output, Shape, Span, Spec, Token};

/// The most `fn`s and `const`s in a type.
const MAX_DEFINITIONS: usize = 256;

#[derive(Default)]
pub(super) struct Body<'a> {
    type_name: &'a str,
    members: Vec<Member<'a>>,
}

/// A `fn` or a `const`.
struct Member<'a> {
    definition: Definition<'a>,
    /// All of it but its prefix.
    tokens: &'a [Token],
    prefix: Option<Span>,
}

impl<'a> Body<'a> {
    pub fn read(mut inside: Cursor<'a>, type_name: &'a Token) -> Result<Self, Error> {
        let mut members = Vec::new();
        let mut names = HashSet::new();
        loop {
            while inside.eat(";").is_some() {}
            if inside.is_empty() {
                let type_name = type_name.name();
                return Ok(Self { type_name, members });
            }
            let prefix = take_prefix(&mut inside);
            let start = inside;
            let (Statement::Function(definition) | Statement::Const(definition)) =
                Reader::default().definition(&mut inside)?
            else {
                unreachable!("a definition is one of these");
            };
            let name = definition.name;
            if !names.insert(name.name()) {
                return Err(name.error(format!("`{}` is defined twice: rename one", name.name())));
            }
            if names.len() > MAX_DEFINITIONS {
                let message = format!("a type has at most {MAX_DEFINITIONS} `fn`s and `const`s");
                return Err(name.error(message));
            }
            members.push(Member {
                definition,
                tokens: inside.since(start).tokens,
                prefix,
            });
        }
    }

    /// On one line, with its braces and a space before them, unless it is empty.
    pub fn text(&self) -> String {
        if self.members.is_empty() {
            return String::new();
        }
        let members = self.members.iter().map(|each| spell(each.tokens) + "; ");
        format!(" {{ {}}}", String::from_iter(members))
    }

    /// Each `fn`, as a formula with the type's `clauses`.
    pub fn functions(&self, clauses: &Clauses) -> Result<Vec<Function>, Vec<Error>> {
        let mut functions = Vec::new();
        let mut steps = 0;
        for place in self.places_of("fn") {
            let function = self.function(place, clauses)?;
            steps += function.spec.nodes.len();
            if steps > MAX_STEPS {
                return Err(too_many_steps(function.span).into());
            }
            functions.push(function);
        }
        Ok(functions)
    }

    /// Each `const` that is a value of the type, or a table of them. Any other, such as a `bool`,
    /// is only for the type's formulas.
    pub fn constants(&self, clauses: &[Token]) -> Vec<Constant> {
        let constants = self.places_of("const");
        constants
            .filter_map(|place| self.constant(place, clauses))
            .collect()
    }

    fn places_of(&self, keyword: &str) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |&place| self.members[place].tokens[0].is(keyword))
    }

    /// The `const` at `place`, from the formula `{ DEFINITIONS; NAME } CLAUSES`.
    fn constant(&self, place: usize, clauses: &[Token]) -> Option<Constant> {
        let Member {
            definition, prefix, ..
        } = &self.members[place];
        let name = definition.name;
        let mut tokens = Vec::from_iter(placed("{", name.span));
        tokens.extend(self.definitions_for(place));
        tokens.push(name.clone());
        tokens.extend(placed("}", name.span));
        tokens.extend_from_slice(clauses);
        let mut spec = parse_table(tokens).ok()?;

        let [column] = &spec.result_columns()[..] else {
            return None;
        };
        if column.scalar == Shape::Bool || !spec.operands.is_empty() || !spec.symbols.is_empty() {
            return None;
        }
        // With a result for each entry, the reference meaning gives each by itself.
        let degree = spec.degree();
        let entry = |index: usize| Output {
            results: index * degree..(index + 1) * degree,
            ..spec.outputs[0].clone()
        };
        spec.outputs = (0..spec.results.len() / degree).map(entry).collect();
        Some(Constant {
            name: name.name().to_owned(),
            span: name.span,
            prefix: *prefix,
            lengths: column.lengths.clone(),
            values: spec.evaluate(&[]),
        })
    }

    /// The member at `place` and the earlier ones that it needs, each with its `;`.
    fn definitions_for(&self, place: usize) -> Vec<Token> {
        let name = self.members[place].definition.name;
        let mut mentioned = HashSet::from([name.name()]);
        let mut needed = Vec::new();
        for member in self.members[..=place].iter().rev() {
            if mentioned.contains(member.definition.name.name()) {
                mentioned.extend(member.definition.tokens.iter().map(Token::name));
                needed.push(member);
            }
        }
        let mut tokens = Vec::new();
        for member in needed.into_iter().rev() {
            tokens.extend_from_slice(member.tokens);
            tokens.extend(placed(";", name.span));
        }
        tokens
    }

    /// The `fn` at `place`, as the formula `{ DEFINITIONS; f(a, b) } CLAUSES, DECLARATIONS`.
    fn function(&self, place: usize, clauses: &Clauses) -> Result<Function, Vec<Error>> {
        let Member {
            definition, prefix, ..
        } = &self.members[place];
        let name = definition.name;
        let mark = |text| placed(text, name.span);
        let parameters = parameter_names(definition)?;
        if let Some(token) = parameters.iter().find(|token| clauses.is_modulus(token)) {
            return Err(token
                .error("the type calls its modulus this: rename it")
                .into());
        }

        let mut tokens = Vec::from_iter(mark("{"));
        tokens.extend(self.definitions_for(place));
        tokens.push(name.clone());
        tokens.extend(mark("("));
        for (index, &parameter) in parameters.iter().enumerate() {
            if index > 0 {
                tokens.extend(mark(","));
            }
            tokens.push(parameter.clone());
        }
        tokens.extend(mark(") }"));
        tokens.extend_from_slice(&clauses.tokens);
        for (&token, parameter) in parameters.iter().zip(&definition.parameters) {
            if !parameter.declaration.is_empty() {
                tokens.extend(mark(","));
                tokens.push(token.clone());
                tokens.extend(mark(":"));
                tokens.extend(self.declaration(parameter));
            }
        }

        let spec = clauses.parse(tokens)?;
        check_operands(&spec, &parameters)?;
        Ok(Function {
            name: name.name().to_owned(),
            span: name.span,
            prefix: *prefix,
            spec,
            is_method: parameters.first().is_some_and(|first| first.is("self")),
        })
    }

    /// What follows a parameter's `:`, where the type's name and `Self` mean what `_` does.
    fn declaration(&self, parameter: &Parameter) -> Vec<Token> {
        let mut tokens = parameter.declaration.to_vec();
        for token in &mut tokens {
            if token.is("Self") || token.name() == self.type_name {
                token.text = "_".to_owned();
            }
        }
        tokens
    }
}

fn parameter_names<'a>(definition: &Definition<'a>) -> Result<Vec<&'a Token>, Error> {
    let mut names = Vec::new();
    for parameter in &definition.parameters {
        let Pattern::Name { token, .. } = parameter.pattern else {
            let message = "each parameter of a type's `fn` is a plain name";
            return Err(definition.name.error(message));
        };
        let mut body = definition.tokens.iter();
        if !body.any(|used| used.name() == token.name()) {
            return Err(token.error(format!("`{}` is not used: remove it", token.name())));
        }
        if token.is("self") && !(names.is_empty() && parameter.declaration.is_empty()) {
            return Err(token.error("`self` is a method's first parameter, with no `:` after it"));
        }
        names.push(token);
    }
    Ok(names)
}

/// Checks that each parameter became the operand in its place, and has a width that is known.
fn check_operands(spec: &Spec, parameters: &[&Token]) -> Result<(), Error> {
    for (place, token) in parameters.iter().enumerate() {
        let operand = spec.operands.get(place);
        if operand.is_none_or(|operand| operand.span != token.span) {
            let message = format!("`{}` names something else already: rename it", token.name());
            return Err(token.error(message));
        }
    }
    let is_own_length = |span: Span| spec.limbs == Length::Symbolic(span);
    match spec.symbols.iter().find(|(span, _)| !is_own_length(*span)) {
        None => Ok(()),
        Some((span, text)) => Err(Error::new(
            *span,
            format!(
                "`{text}` is not this type: leave the type out for a value of this one, or write \
                 `u32`, `bool`, `base` or a count of limbs, which any type of that width fits"
            ),
        )),
    }
}

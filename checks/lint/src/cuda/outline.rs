//! Finds the functions in preprocessed text.
//!
//! Their heads are where macros from unseen headers stand, such as `DEVICE` and `ALIGN(16)`, and one
//! of those can make a parser lose a whole class. So each body is cut out here and parsed by itself.

use super::declaration;
use super::head::{self, Head};
use super::token::{self, Token};
use crate::Finding;
use crate::graph::{Class, Classes, Function, Linkage, Variable};

const MAX_NESTING: usize = 256;

pub struct Definition<'a> {
    pub function: Function,
    /// The fields that a constructor sets before its body, with their values.
    pub initialisers: Vec<(String, String)>,
    pub is_for_gpu: bool,
    /// Without its braces. A prototype has none.
    pub body: Option<&'a [Token]>,
}

impl<'a> Definition<'a> {
    /// Code that is not in a function with a name: a macro, a lambda or a fragment to include.
    pub fn anonymous(at: &Token, body: &'a [Token]) -> Self {
        let function = Function::new("", "", Linkage::Inlined, at.site());
        Self {
            function,
            initialisers: Vec::new(),
            is_for_gpu: false,
            body: Some(body),
        }
    }
}

/// Refuses brackets that do not match.
pub fn check_brackets(tokens: &[Token]) -> Result<(), Box<Finding>> {
    let refuse = |token: &Token, fault: &str| {
        Err(Finding::not_analysed(&token.site(), format!("this `{}` {fault}", token.text)).into())
    };
    let mut open: Vec<&Token> = Vec::new();
    for token in tokens {
        match token::nesting(token) {
            1 if open.len() == MAX_NESTING => {
                return refuse(token, &format!("is nested more than {MAX_NESTING} deep"));
            }
            1 => open.push(token),
            -1 => match open.pop() {
                Some(opener)
                    if matches!(
                        (&*opener.text, &*token.text),
                        ("(", ")") | ("[", "]") | ("{", "}")
                    ) => {}
                Some(opener) => return refuse(opener, &format!("is closed by `{}`", token.text)),
                None => return refuse(token, "closes nothing"),
            },
            _ => {}
        }
    }
    open.last()
        .map_or(Ok(()), |opener| refuse(opener, "is never closed"))
}

/// The functions and classes of a program.
#[derive(Default)]
pub struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub classes: Classes,
}

/// A class, or else a namespace.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    name: &'a str,
    is_class: bool,
}

impl<'a> Outline<'a> {
    /// Adds what `tokens` declare, whose brackets match. Gives what is left after the last declaration.
    pub fn add(&mut self, tokens: &'a [Token], scope: Scope<'a>) -> &'a [Token] {
        let (mut start, mut loose) = (0, None);
        for index in
            token::outermost(tokens).filter(|&index| matches!(&*tokens[index].text, ";" | "{"))
        {
            let (head, end) = (
                Head::new(&tokens[start..index]),
                token::closing(tokens, index),
            );
            let body = tokens[index].is("{").then(|| &tokens[index + 1..end]);
            match body {
                None if head.words().any(Token::is_asm) => {
                    loose = Some(loose.map_or((start, end), |(first, _)| (first, end)))
                }
                None if head.parameters.is_none() => self.data(&head, None, scope),
                None => {
                    let prototype = head.definition(scope.name, None);
                    self.definitions
                        .extend(prototype.filter(|it| it.is_for_gpu))
                }
                // The braces of `member{0}`, among a constructor's initialisers.
                Some(_) if head.is_among_initialisers() => continue,
                Some(body) if head.has(&["enum"]) && head.is_container() => {
                    declaration::variables(body)
                        .into_iter()
                        .for_each(|it| self.constant(it, scope))
                }
                Some(body) if head.is_container() => self.container(&head, body, scope),
                Some(body) if head.parameters.is_some() => {
                    self.definitions
                        .extend(head.definition(scope.name, Some(body)));
                    self.local_classes(body, scope);
                }
                Some(body) => {
                    self.data(&head, Some(body), scope);
                    self.definitions
                        .push(Definition::anonymous(&tokens[index], body))
                }
            }
            start = end + 1;
        }
        let loose =
            loose.map(|(first, last)| Definition::anonymous(&tokens[first], &tokens[first..=last]));
        self.definitions.extend(loose);
        &tokens[start..]
    }

    fn container(&mut self, head: &Head<'a>, body: &'a [Token], outer: Scope<'a>) {
        let is_class = !head.has(&["namespace", "extern"]);
        let named = head
            .class()
            .filter(|name| !matches!(*name, "struct" | "union" | "class"));
        if let Some(name) = named.filter(|_| is_class) {
            let class = self
                .classes
                .entry(name.to_owned())
                .or_insert_with(|| Class {
                    outer: outer.is_class.then(|| outer.name.to_owned()),
                    templates: head.templates.clone().unwrap_or_default(),
                    ..Class::default()
                });
            // Of two classes of one name, neither's parameters can be told from the arguments.
            if head.templates.as_deref().unwrap_or_default() != class.templates {
                class.templates.clear();
            }
        }
        let first = self.definitions.len();
        self.add(body, named.map_or(outer, |name| Scope { name, is_class }));
        // A member that is defined in its class is inline without saying so.
        for member in self.definitions[first..].iter_mut().filter(|_| is_class) {
            if member.body.is_some() && member.function.linkage == Linkage::Ordinary {
                member.function.linkage = Linkage::Inlined;
            }
        }
    }

    fn local_classes(&mut self, body: &'a [Token], scope: Scope<'a>) {
        let mut index = 0;
        while index < body.len() {
            if let Some(open) = head::class_body(body, index) {
                let head = Head::new(&body[index..open]);
                index = token::closing(body, open);
                self.container(&head, &body[open + 1..index], scope);
            }
            index += 1;
        }
    }

    /// Fields or constants, the last of which may have its value in `braces`.
    fn data(&mut self, head: &Head, braces: Option<&[Token]>, scope: Scope) {
        let is_field = scope.is_class && !head.has(&["static"]);
        if head.has(&["using", "typedef", "friend", "static_assert"])
            || !(is_field || head.has(&["const", "constexpr"]))
        {
            return;
        }
        let mut variables = declaration::variables(head.tokens);
        if let (Some(last), Some(braces)) = (variables.last_mut(), braces) {
            last.value = Some(declaration::spell_value(braces))
                .filter(|_| !head.tokens.iter().any(|it| it.is("[")));
        }
        for variable in variables {
            if !is_field {
                self.constant(variable, scope);
            } else if let Some(class) = self.classes.get_mut(scope.name)
                && class.fields.iter().all(|field| field.name != variable.name)
            {
                class.fields.push(variable);
            }
        }
    }

    fn constant(&mut self, Variable { name, value, .. }: Variable, scope: Scope) {
        let class = if scope.is_class { scope.name } else { "" };
        let constants = &mut self.classes.entry(class.to_owned()).or_default().constants;
        let known = constants.entry(name).or_insert(value.clone());
        known.take_if(|known| Some(&*known) != value.as_ref());
    }
}

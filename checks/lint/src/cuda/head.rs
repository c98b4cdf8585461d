//! What a declaration says before its body.

use super::declaration;
use super::outline::Definition;
use super::token::{self, Kind, Token};
use crate::expression;
use crate::graph::{Function, Linkage, Variable};

/// Words that take parentheses in a declaration without being its name.
const ATTRIBUTES: [&str; 13] = [
    "__align__",
    "__attribute__",
    "__cluster_dims__",
    "__declspec",
    "__launch_bounds__",
    "__maxnreg__",
    "alignas",
    "decltype",
    "explicit",
    "noexcept",
    "requires",
    "static_assert",
    "throw",
];
const TINY_TOKENS: usize = 64;
const CONTAINERS: [&str; 6] = ["class", "enum", "extern", "namespace", "struct", "union"];

/// What comes before a `{` or a `;`.
pub struct Head<'a> {
    /// Without `public:` and `template <...>`.
    pub tokens: &'a [Token],
    /// The parameters of its innermost `template`.
    pub templates: Option<Vec<Variable>>,
    /// Where the list of parameters opens.
    pub parameters: Option<usize>,
    /// Where a class's bases, a constructor's initialisers or a variable's value start.
    end: usize,
}

impl<'a> Head<'a> {
    pub fn new(mut tokens: &'a [Token]) -> Self {
        let mut templates = None;
        let is_prefix = |tokens: &[Token], index: usize| match &*tokens[index].text {
            "public" | "private" | "protected" => {
                tokens.get(index + 1).is_some_and(|next| next.is(":"))
            }
            "template" => true,
            _ => false,
        };
        while let Some(prefix) = token::outermost(tokens).find(|&index| is_prefix(tokens, index)) {
            let is_list = tokens.get(prefix + 1).is_some_and(|next| next.is("<"));
            let close = is_list
                .then(|| declaration::closing_angle(tokens, prefix + 1))
                .flatten();
            if let Some(close) = close {
                templates = Some(declaration::variables(&tokens[prefix + 2..close]));
            }
            let end = close.unwrap_or(prefix + usize::from(!tokens[prefix].is("template")));
            tokens = &tokens[end + 1..];
        }
        let is_operator = |index: usize| {
            tokens[index.saturating_sub(3)..index]
                .iter()
                .any(|token| token.is("operator"))
        };
        let ends = |&index: &usize| {
            matches!(&*tokens[index].text, ":" | "=" | "->") && !is_operator(index)
        };
        let end = token::outermost(tokens).find(ends).unwrap_or(tokens.len());
        let follows_name = |&index: &usize| {
            let is_name = |name: &Token| {
                name.is(">") || (name.kind != Kind::Other && !ATTRIBUTES.contains(&&*name.text))
            };
            index > 0
                && tokens[index].is("(")
                && (is_operator(index) || is_name(&tokens[index - 1]))
        };
        let parameters = token::outermost(&tokens[..end]).filter(follows_name).last();
        Self {
            tokens,
            templates,
            parameters,
            end,
        }
    }

    /// The tokens outside all brackets.
    pub fn words(&self) -> impl Iterator<Item = &'a Token> + use<'a> {
        let tokens = self.tokens;
        token::outermost(tokens).map(|index| &tokens[index])
    }

    pub fn has(&self, names: &[&str]) -> bool {
        let before = &self.tokens[..self.parameters.unwrap_or(self.end)];
        before.iter().any(|token| names.contains(&&*token.text))
    }

    pub fn is_container(&self) -> bool {
        // In `struct ALIGN(16) name`, what looks like parameters comes right after the keyword.
        let is_attribute = |open: usize| {
            open >= 2 && matches!(&*self.tokens[open - 2].text, "class" | "struct" | "union")
        };
        let is_value = self.tokens.get(self.end).is_some_and(|token| token.is("="));
        self.has(&CONTAINERS) && !is_value && self.parameters.is_none_or(is_attribute)
    }

    pub fn is_among_initialisers(&self) -> bool {
        let has_colon = self.tokens.get(self.end).is_some_and(|token| token.is(":"));
        let ends_in_name = self
            .tokens
            .last()
            .is_some_and(|last| last.kind == Kind::Word || last.is(">"));
        has_colon && ends_in_name && self.parameters.is_some() && !self.is_container()
    }

    pub fn class(&self) -> Option<&'a str> {
        let is_name = |token: &&Token| token.kind == Kind::Word && !token.is("final");
        let name = name_before(self.tokens, self.end)
            .filter(is_name)
            .or(self.tokens[..self.end].iter().rfind(is_name));
        name.filter(|_| !self.has(&["extern"]))
            .map(|name| &*name.text)
    }

    pub fn definition(&self, scope: &str, body: Option<&'a [Token]>) -> Option<Definition<'a>> {
        let open = self.parameters?;
        let name = name_before(self.tokens, open).unwrap_or(&self.tokens[open - 1]);
        let is_inline = self.has(&[
            "inline",
            "__inline__",
            "__forceinline__",
            "always_inline",
            "constexpr",
        ]);
        // No compiler leaves a call to one of these.
        let is_inline = is_inline
            || (self.has(&["static"]) && body.is_some_and(|body| body.len() <= TINY_TOKENS));
        let linkage = if self.has(&["__global__", "__kernel"]) {
            Linkage::Kernel
        } else if self.has(&["__noinline__", "noinline"]) {
            Linkage::Outlined
        } else if is_inline || self.templates.is_some() {
            Linkage::Inlined
        } else if body.is_none() && self.has(&["extern"]) {
            Linkage::Outlined
        } else {
            Linkage::Ordinary
        };
        let is_destructor = open > 1 && self.tokens[open - 2].is("~");
        let owner = match &self.tokens[..open - usize::from(is_destructor)] {
            [before @ .., colons, _] if colons.is("::") => name_before(before, before.len()),
            _ => None,
        };
        let text = format!("{}{}", if is_destructor { "~" } else { "" }, name.text);
        let mut function = Function::new(
            &text,
            owner.map_or(scope, |owner| &owner.text),
            linkage,
            name.site(),
        );
        function.templates = self.templates.clone().unwrap_or_default();
        function.parameters =
            declaration::variables(&self.tokens[open + 1..token::closing(self.tokens, open)]);
        function.is_host_only = self.has(&["__host__"]) && !self.has(&["__device__"]);
        let list = self
            .tokens
            .get(self.end)
            .filter(|token| token.is(":"))
            .map(|_| &self.tokens[self.end + 1..]);
        let initialisers = declaration::split(list.unwrap_or_default())
            .into_iter()
            .filter_map(|item| match item {
                [field, _, value @ .., _] => {
                    Some((field.text.to_string(), expression::spell(value)))
                }
                _ => None,
            });
        Some(Definition {
            function,
            initialisers: initialisers.collect(),
            is_for_gpu: self.has(&["__device__", "__global__"]) && !self.has(&["__host__"]),
            body,
        })
    }
}

/// Where the body opens of a class whose keyword is at `start`.
pub fn class_body(tokens: &[Token], start: usize) -> Option<usize> {
    matches!(&*tokens[start].text, "struct" | "class" | "union").then_some(())?;
    let rest = &tokens[start..];
    let is_end =
        |token: &Token| token::nesting(token) < 0 || matches!(&*token.text, "{" | ";" | "=");
    let end = token::outermost(rest).find(|&index| is_end(&rest[index]))?;
    rest[end].is("{").then_some(start + end)
}

/// The last token before `end`, or before the template arguments that end there.
fn name_before(tokens: &[Token], end: usize) -> Option<&Token> {
    let mut depth = 0;
    tokens[..end].iter().rfind(|token| {
        let was_outside = depth == 0;
        depth += token.text.matches('>').count() as i32 - token.text.matches('<').count() as i32;
        was_outside && depth == 0
    })
}

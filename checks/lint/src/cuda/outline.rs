//! Finds the functions in preprocessed text.
//!
//! Their heads are where macros from unseen headers stand, such as `DEVICE` and `ALIGN(16)`, and one
//! of those can make a parser lose a whole class. So each body is cut out here and parsed by itself.

use super::token::{self, Kind, Token};
use crate::Finding;
use crate::graph::{Function, Linkage};

const MAX_NESTING: usize = 256;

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
const CONTAINERS: [&str; 6] = ["class", "enum", "extern", "namespace", "struct", "union"];

pub struct Definition<'a> {
    pub function: Function,
    pub parameters: Vec<String>,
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
            parameters: Vec::new(),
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

/// Adds the functions among `tokens`, whose brackets match. Gives what is left after the last declaration.
pub fn functions<'a>(
    tokens: &'a [Token],
    scope: &str,
    found: &mut Vec<Definition<'a>>,
) -> &'a [Token] {
    let (mut start, mut loose) = (0, None);
    for index in token::outermost(tokens).filter(|&index| matches!(&*tokens[index].text, ";" | "{"))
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
            None => found.extend(
                head.definition(scope, None)
                    .filter(|prototype| prototype.is_for_gpu),
            ),
            // The braces of `member{0}`, among a constructor's initialisers.
            Some(_) if head.is_among_initialisers() => continue,
            Some(body) if head.is_container() => {
                let first = found.len();
                functions(body, head.class().unwrap_or(scope), found);
                // A member that is defined in its class is inline without saying so.
                let members = found[first..]
                    .iter_mut()
                    .filter(|_| !head.has(&["namespace", "extern"]));
                for member in members
                    .filter(|it| it.body.is_some() && it.function.linkage == Linkage::Ordinary)
                {
                    member.function.linkage = Linkage::Inlined;
                }
            }
            Some(_) if head.parameters.is_some() => found.extend(head.definition(scope, body)),
            Some(body) => found.push(Definition::anonymous(&tokens[index], body)),
        }
        start = end + 1;
    }
    found.extend(
        loose.map(|(first, last)| Definition::anonymous(&tokens[first], &tokens[first..=last])),
    );
    &tokens[start..]
}

/// What comes before a `{` or a `;`.
struct Head<'a> {
    /// Without `public:` and `template <...>`.
    tokens: &'a [Token],
    is_template: bool,
    /// Where the list of parameters opens.
    parameters: Option<usize>,
    /// Where a class's bases, a constructor's initialisers or a variable's value start.
    end: usize,
}

impl<'a> Head<'a> {
    fn new(mut tokens: &'a [Token]) -> Self {
        let mut is_template = false;
        let is_prefix = |tokens: &[Token], index: usize| match &*tokens[index].text {
            "public" | "private" | "protected" => {
                tokens.get(index + 1).is_some_and(|next| next.is(":"))
            }
            "template" => true,
            _ => false,
        };
        while let Some(prefix) = token::outermost(tokens).find(|&index| is_prefix(tokens, index)) {
            is_template |= tokens[prefix].is("template");
            tokens = &tokens[prefix + 1..];
            let mut depth = 0;
            let end = token::outermost(tokens).find(|&index| {
                depth += [("<", 1), (">", -1), (">>", -2)]
                    .iter()
                    .find(|it| tokens[index].is(it.0))
                    .map_or(0, |it| it.1);
                depth <= 0
            });
            tokens = &tokens[end.map_or(0, |end| end + 1)..];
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
            is_template,
            parameters,
            end,
        }
    }

    /// The tokens outside all brackets.
    fn words(&self) -> impl Iterator<Item = &'a Token> + use<'a> {
        let tokens = self.tokens;
        token::outermost(tokens).map(|index| &tokens[index])
    }

    fn has(&self, names: &[&str]) -> bool {
        let before = &self.tokens[..self.parameters.unwrap_or(self.end)];
        before.iter().any(|token| names.contains(&&*token.text))
    }

    fn is_container(&self) -> bool {
        // In `struct ALIGN(16) name`, what looks like parameters comes right after the keyword.
        let is_attribute = |open: usize| {
            open >= 2 && matches!(&*self.tokens[open - 2].text, "class" | "struct" | "union")
        };
        let is_value = self.tokens.get(self.end).is_some_and(|token| token.is("="));
        self.has(&CONTAINERS) && !is_value && self.parameters.is_none_or(is_attribute)
    }

    fn is_among_initialisers(&self) -> bool {
        let has_colon = self.tokens.get(self.end).is_some_and(|token| token.is(":"));
        let ends_in_name = self
            .tokens
            .last()
            .is_some_and(|last| last.kind == Kind::Word || last.is(">"));
        has_colon && ends_in_name && self.parameters.is_some() && !self.is_container()
    }

    fn class(&self) -> Option<&'a str> {
        let is_name = |token: &&Token| token.kind == Kind::Word && !token.is("final");
        let name = name_before(self.tokens, self.end)
            .filter(is_name)
            .or(self.tokens[..self.end].iter().rfind(is_name));
        name.filter(|_| !self.has(&["extern"]))
            .map(|name| &*name.text)
    }

    fn definition(&self, scope: &str, body: Option<&'a [Token]>) -> Option<Definition<'a>> {
        let open = self.parameters?;
        let name = name_before(self.tokens, open).unwrap_or(&self.tokens[open - 1]);
        let is_inline = self.has(&[
            "inline",
            "__inline__",
            "__forceinline__",
            "always_inline",
            "constexpr",
        ]);
        let linkage = if self.has(&["__global__", "__kernel"]) {
            Linkage::Kernel
        } else if self.has(&["__noinline__", "noinline"]) {
            Linkage::Outlined
        } else if is_inline || self.is_template {
            Linkage::Inlined
        } else if body.is_none() && self.has(&["extern"]) {
            Linkage::Outlined
        } else {
            Linkage::Ordinary
        };
        let list = &self.tokens[open + 1..token::closing(self.tokens, open)];
        let ends_parameter = |index: usize| {
            list.get(index + 1)
                .is_none_or(|next| matches!(&*next.text, "," | "=" | "["))
        };
        let names = token::outermost(list)
            .filter(|&index| list[index].kind == Kind::Word && ends_parameter(index));
        let owner = match &self.tokens[..open] {
            [before @ .., colons, _] if colons.is("::") => name_before(before, before.len()),
            _ => None,
        };
        Some(Definition {
            function: Function::new(
                &name.text,
                owner.map_or(scope, |owner| &owner.text),
                linkage,
                name.site(),
            ),
            parameters: names.map(|index| list[index].text.to_string()).collect(),
            is_for_gpu: self.has(&["__device__", "__global__"]) && !self.has(&["__host__"]),
            body,
        })
    }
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

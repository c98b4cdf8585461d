//! One `carry_chain!< >;` as a C++ statement with no directive and no new line.

use super::body::{Side, body};
use super::code::{Code, Names};
use super::place::{Content, Place, Places, check_lengths, is_integer};
use super::side;
use carry_chain_syntax::{Error, Lexer, Span, Statement, Token, TokenKind, parse_statement};

/// The text that replaces `whole`, whose spec and destinations are `inside`.
pub fn expand(source: &str, whole: Span, inside: Span) -> Result<String, Vec<Error>> {
    let Statement { destinations, spec } = parse_statement(source, inside)?;
    let program = crate::lower(&spec)?;
    let mut prefix = "_cc_".to_owned();
    while source[whole.start..whole.end].contains(&prefix) {
        prefix += "c_";
    }
    let symbol = |span: Span| {
        let index = spec.symbols.iter().position(|symbol| symbol.0 == span);
        format!("{prefix}length{}", index.expect("every symbol is listed"))
    };
    let names = Names::new(&program, &prefix, &symbol);

    let (operands, results) = Content::of(&spec, &program);
    let mut bindings = Bindings::default();
    let operands = (spec.operands.iter().zip(operands))
        .map(|(x, content)| {
            bindings.place(&x.name, x.binding.unwrap_or(x.span), content, false, &names)
        })
        .collect();
    let results = (destinations.iter().zip(results))
        .map(|(x, content)| {
            let text = x.binding.unwrap_or(x.span);
            (x.name != "_").then(|| bindings.place(&x.name, text, content, true, &names))
        })
        .collect();
    let places = Places { operands, results };

    let mut output = Output::new(source, whole);
    let mut code = Code::default();
    code.line(format!("do {{ /* {} */", spec.text));
    for &(span, _) in &spec.symbols {
        // Braces refuse a length that is negative or too large for the type.
        let (length, text) = (symbol(span), spell(&tokens(source, span)));
        code.line(format!("constexpr unsigned {length}{{({text})}};"));
    }
    check_lengths(&spec, &names, &mut code);
    output.text += &code.joined();
    let mut after = Code::default();
    bindings.0.sort_by_key(|binding| binding.text.start);
    for binding in &bindings.0 {
        let mut code = Code::default();
        binding.declare(source, &names, &mut code, &mut after)?;
        output.catch_up(binding.text.start);
        output.text += &format!(" {}", code.joined());
    }

    let mut code = Code::default();
    let (declarations, is_device) = side::is_device(&names);
    code.line(format!("{declarations} if ({is_device}) {{"));
    body(Side::Device, &program, &places, &names, &mut code);
    code.line("} else {");
    body(Side::Host, &program, &places, &names, &mut code);
    code.line("}");
    code.line(after.joined());
    output.text += &format!(" {} }} while (0)", code.joined());
    output.catch_up(whole.end);
    Ok(output.text + ";")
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
        let gap = |pair: &[Token]| {
            (
                pair[0].span.end,
                &source[pair[0].span.end..pair[1].span.start],
            )
        };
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
    read: Option<Content>,
    written: Option<Content>,
}

#[derive(Default)]
struct Bindings<'a>(Vec<Binding<'a>>);

impl<'a> Bindings<'a> {
    fn place(
        &mut self,
        name: &'a str,
        text: Span,
        content: Content,
        is_written: bool,
        names: &Names,
    ) -> Place {
        let known = is_written.then(|| self.0.iter().position(|each| each.name == name));
        let index = known.flatten().unwrap_or_else(|| {
            self.0.push(Binding {
                name,
                text,
                variable: names.local(&format!("place{}", self.0.len())),
                read: None,
                written: None,
            });
            self.0.len() - 1
        });
        let binding = &mut self.0[index];
        let role = if is_written {
            &mut binding.written
        } else {
            &mut binding.read
        };
        *role = Some(content.clone());
        let variable = binding.variable.clone();
        Place { variable, content }
    }
}

impl Binding<'_> {
    /// Declares the variable in `code`. What must follow the results' stores goes in `after`.
    fn declare(
        &self,
        source: &str,
        names: &Names,
        code: &mut Code,
        after: &mut Code,
    ) -> Result<(), Error> {
        let (variable, tokens) = (&self.variable, tokens(source, self.text));
        let mut contents = Vec::from_iter(self.read.iter().chain(&self.written));
        contents.dedup();
        match (list(&tokens), contents[0]) {
            (Some(elements), _) if elements.iter().any(|element| element.is_empty()) => {
                let message = "this list has an empty element: remove the extra `,`";
                return Err(Error::new(self.text, message));
            }
            (Some(elements), &Content::Limbs(_, bytes)) => {
                contents
                    .iter()
                    .try_for_each(|content| self.check_count(content, elements.len()))?;
                self.declare_list(&elements, bytes, code, after);
            }
            (Some(_), content) => return Err(self.not_a_list(content)),
            (None, content) => {
                let kind = match content {
                    _ if self.written.is_some() => "auto&&",
                    Content::Limbs(..) => "const auto&",
                    Content::Word => "const auto",
                    Content::Bool => "const bool",
                };
                code.line(format!("{kind} {variable} = ({});", spell(&tokens)));
            }
        }
        for check in contents
            .iter()
            .filter_map(|content| content.check(variable, self.name, names))
        {
            code.line(check);
        }
        Ok(())
    }

    /// Gathers the elements in an array, and scatters it again if it is written.
    fn declare_list(&self, elements: &[&[Token]], bytes: u32, code: &mut Code, after: &mut Code) {
        let Self { name, variable, .. } = self;
        let limb = if bytes == 4 {
            "unsigned"
        } else {
            "unsigned long long"
        };
        let mut values = vec![];
        for (index, element) in elements.iter().enumerate() {
            let (text, held) = (spell(element), format!("{variable}_{index}"));
            // A literal has no width of its own, and braces refuse one that does not fit.
            if matches!(element, [only] if only.kind == TokenKind::Number) && self.written.is_none()
            {
                values.push(text);
                continue;
            }
            let kind = if self.written.is_some() {
                "auto&"
            } else {
                "const auto"
            };
            code.line(format!("{kind} {held} = ({text});"));
            let message = format!(
                "each element of '{name}' must be a {}-bit integer",
                8 * bytes
            );
            code.line(format!(
                r#"static_assert({}, "{message}");"#,
                is_integer(&held, bytes)
            ));
            if self.read.is_some() {
                values.push(format!("static_cast<{limb}>({held})"));
            }
            if self.written.is_some() {
                after.line(format!("{held} = {variable}[{index}];"));
            }
        }
        code.list(
            &format!("{limb} {variable}[{}] = {{", elements.len()),
            values,
            "};",
        );
    }

    fn check_count(&self, content: &Content, count: usize) -> Result<(), Error> {
        match content {
            Content::Limbs(limbs, _)
                if limbs.constant().is_none_or(|limbs| limbs as usize == count) =>
            {
                Ok(())
            }
            Content::Limbs(limbs, _) => {
                let (name, limbs) = (self.name, limbs.constant().unwrap_or_default());
                let message = format!(
                    "`{name}` needs a list of {limbs}, and this is a list of {count}: give one element for each limb"
                );
                Err(Error::new(self.text, message))
            }
            _ => Err(self.not_a_list(content)),
        }
    }

    fn not_a_list(&self, content: &Content) -> Error {
        let (name, wanted) = (self.name, content.describe());
        Error::new(
            self.text,
            format!("`{name}` is {wanted}, not a list: remove the brackets"),
        )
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

//! The user's C++ for an operand or a destination of a statement.

use super::check::{check, describe, is_integer, scalar};
use crate::host::form::Form;
use crate::print::code::Code;
use crate::print::scope::Scope;
use carry_chain_syntax::{Error, Lexer, Span, Token, TokenKind};

/// A name of the user's, whose C++ is evaluated once even if it is both read and written.
pub struct Binding<'a> {
    pub name: &'a str,
    pub text: Span,
    pub variable: String,
    pub read: Option<Form>,
    pub written: Option<Form>,
}

impl Binding<'_> {
    /// Declares the variable in `code`. What must follow the results' stores goes in `after`.
    pub fn declare(
        &self,
        source: &str,
        scope: &Scope,
        code: &mut Code,
        after: &mut Code,
    ) -> Result<(), Error> {
        let variable = &self.variable;
        let tokens = tokens(source, self.text);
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
        for form in forms {
            check(form, variable, self.name, scope, code);
        }
        Ok(())
    }

    /// Why a list of `elements` cannot have `form`.
    fn fault(&self, form: &Form, elements: &[&[Token]]) -> Option<String> {
        let name = self.name;
        let count = elements.len();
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
        let Self { name, variable, .. } = self;
        let limb = scalar(form);
        code.line(format!("{limb} {variable}[{}] = {{}};", elements.len()));
        for (index, element) in elements.iter().enumerate() {
            let text = spell(element);
            let held = format!("{variable}_{index}");
            // A literal has no width of its own, and braces refuse one that does not fit.
            if matches!(element, [only] if only.kind == TokenKind::Number) && self.written.is_none()
            {
                code.line(format!("{variable}[{index}] = {{{text}}};"));
                continue;
            }
            let kind = if self.written.is_some() {
                "auto&"
            } else {
                "const auto"
            };
            code.line(format!("{kind} {held} = ({text});"));
            let bits = form.bits;
            let holds = is_integer(&held, bits);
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

pub fn tokens(source: &str, span: Span) -> Vec<Token> {
    Lexer::new(source, span).collect()
}

/// The tokens on one line, without comments.
pub fn spell(tokens: &[Token]) -> String {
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
    let mut elements = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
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
    if start < inner.len() {
        elements.push(&inner[start..]);
    }
    Some(elements)
}

//! The input of `asm!`.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, Token, ext::IdentExt};

use super::{place, tokens};
use crate::Language;
use crate::asm::{Operand, Sharing, Statement, Template};
use crate::finding::Site;

/// A statement, and the expressions that are evaluated for it.
pub struct Asm {
    pub statement: Statement,
    pub expressions: Vec<Expr>,
    /// Whether it names a register of some other processor.
    pub is_foreign: bool,
}

pub fn parse(input: ParseStream, file: usize, site: Site) -> syn::Result<Asm> {
    let template = Ok(Template::default());
    let statement = Statement {
        language: Language::Rust,
        template,
        operands: Vec::new(),
        is_volatile: true,
        is_for_gpu: false,
        site,
    };
    let mut asm = Asm {
        statement,
        expressions: Vec::new(),
        is_foreign: false,
    };
    while !input.is_empty() {
        let name = if input.peek(Ident::peek_any) && input.peek2(Token![=]) {
            let name = input.call(Ident::parse_any)?;
            input.parse::<Token![=]>()?;
            Some(name)
        } else {
            None
        };
        let word = input
            .cursor()
            .ident()
            .map(|(word, _)| word.to_string())
            .unwrap_or_default();
        match &*word {
            "in" | "out" | "lateout" | "inout" | "inlateout" | "const" | "sym" | "label" => {
                asm.operand(input, name, file)?
            }
            "options" | "clobber_abi" => {
                let options = tokens::spell(&input.parse::<Expr>()?);
                asm.statement.is_volatile &= !crate::expression::mentions(&options, "pure");
            }
            _ => {
                let piece = input.parse()?;
                if let Ok(template) = &mut asm.statement.template
                    && let Err(unreadable) = push_line(template, &piece, file)
                {
                    asm.statement.template = Err(unreadable);
                }
            }
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(asm)
}

impl Asm {
    fn operand(&mut self, input: ParseStream, name: Option<Ident>, file: usize) -> syn::Result<()> {
        let direction = input.call(Ident::parse_any)?;
        let (start, direction) = (
            name.as_ref().unwrap_or(&direction).span(),
            direction.to_string(),
        );
        let mut operand = Operand {
            name: name.map(|name| name.to_string()),
            ..Operand::default()
        };
        if !matches!(&*direction, "const" | "sym" | "label") {
            let class = tokens::spell(&input.parse::<proc_macro2::Group>()?);
            let is_for_gpu =
                matches!(&*class, "reg16" | "reg32" | "reg64") || class.starts_with("__");
            self.statement.is_for_gpu |= is_for_gpu;
            self.is_foreign |= !is_for_gpu;
            operand.class = Some(class);
        }
        let first: Expr = input.parse()?;
        let second: Option<Expr> = input
            .parse::<Option<Token![=>]>>()?
            .map(|_| input.parse())
            .transpose()?;
        let last = second.as_ref().unwrap_or(&first);
        operand.input = (!matches!(&*direction, "out" | "lateout")).then(|| tokens::spell(&first));
        operand.output = direction.ends_with("out").then(|| tokens::spell(last));
        operand.sharing = match &*direction {
            "lateout" => Sharing::Any,
            "inlateout" => Sharing::SameValue,
            _ => Sharing::None,
        };
        let frames = vec![place(file, start).to(place(file, last.span()))];
        operand.site = Site {
            frames,
            ..self.statement.site.clone()
        };
        self.statement.operands.push(operand);
        self.expressions.push(first);
        self.expressions.extend(second);
        Ok(())
    }
}

fn push_line(template: &mut Template, piece: &Expr, file: usize) -> Result<(), Site> {
    push(template, piece, file)?;
    template.push_text("\n", place(file, piece.span()), Vec::new());
    Ok(())
}

fn push(template: &mut Template, piece: &Expr, file: usize) -> Result<(), Site> {
    let at = place(file, piece.span());
    match piece {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => template.push_literal(&text.token().to_string(), at, Vec::new(), Language::Rust),
        Expr::Lit(ExprLit {
            lit: Lit::Int(number),
            ..
        }) => template.push_text(number.base10_digits(), at, Vec::new()),
        Expr::Macro(call)
            if call
                .mac
                .path
                .segments
                .last()
                .is_some_and(|it| it.ident == "concat") =>
        {
            let parts = call
                .mac
                .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
            return parts
                .map_err(|_| Site::from(at))?
                .iter()
                .try_for_each(|part| push(template, part, file));
        }
        // What a macro's parameter stringifies to is not known here.
        Expr::Macro(call)
            if call.mac.path.is_ident("stringify")
                && !call.mac.tokens.to_string().contains("__") =>
        {
            template.push_text(&call.mac.tokens.to_string(), at, Vec::new());
        }
        _ => return Err(at.into()),
    }
    Ok(())
}

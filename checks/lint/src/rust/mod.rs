//! Rust, parsed by syn. A `macro_rules!` macro with `asm!` in it counts as an inlined function.

mod flow;
mod statement;
mod tokens;

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Block, FnArg, GenericParam, Macro, Signature, Type};

use crate::finding::Site;
use crate::graph::{self, Builder, Call, CallKind, Function, Linkage, Program, Step, Variable};
use crate::{Finding, Place, Sources, asm, expression, instruction};

pub fn check(sources: &mut Sources, file: usize) -> Result<Vec<Finding>, Box<Finding>> {
    let text = sources.text(file).map_or("", |text| text);
    let refusal =
        |span, cause: String| Box::new(Finding::not_analysed(&place(file, span).into(), cause));
    // A script's first line becomes a comment of the same length.
    let text = if text.starts_with("#!/") {
        text.replacen("#!", "//", 1)
    } else {
        text.to_owned()
    };
    let unbalanced = "this is not valid Rust: a bracket, string or comment is not closed, or a character is stray";
    let tokens = text
        .parse::<TokenStream>()
        .map_err(|error| refusal(error.span(), unbalanced.into()))?;
    if let Some(span) = tokens::too_deep(tokens.clone(), 0, 0) {
        let (nesting, length) = (tokens::MAX_NESTING, tokens::MAX_EXPRESSION);
        return Err(refusal(
            span,
            format!(
                "this is in more than {nesting} brackets, or in an expression of over {length} tokens"
            ),
        ));
    }
    let syntax: syn::File = syn::parse2(tokens)
        .map_err(|error| refusal(error.span(), format!("this is not valid Rust: {error}")))?;
    let builder = Builder::new(Function::default());
    let mut walk = Walk {
        file,
        builder,
        scope: String::new(),
        functions: Vec::new(),
        findings: Vec::new(),
    };
    walk.visit_file(&syntax);
    crate::analyse(&Program::new(walk.functions), &mut walk.findings);
    Ok(walk.findings)
}

fn place(file: usize, span: Span) -> Place {
    Place::new(file, span.byte_range())
}

struct Walk {
    file: usize,
    /// Of the innermost function.
    builder: Builder,
    /// The type whose `impl` this is in.
    scope: String,
    functions: Vec<Function>,
    findings: Vec<Finding>,
}

impl Walk {
    fn site(&self, code: &impl Spanned) -> Site {
        place(self.file, code.span()).into()
    }

    fn define(&mut self, function: Function, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.builder, Builder::new(function));
        body(self);
        self.functions
            .push(std::mem::replace(&mut self.builder, outer).finish());
    }

    /// A function without a body is in another module.
    fn function(&mut self, attributes: &[Attribute], signature: &Signature, body: Option<&Block>) {
        let attributes: Vec<_> = attributes
            .iter()
            .map(|attribute| tokens::spell(&attribute.meta))
            .collect();
        let has = |words| {
            attributes
                .iter()
                .any(|attribute| expression::mentions(attribute, words))
        };
        let abi = signature.abi.as_ref().and_then(|abi| abi.name.as_ref());
        let linkage = if has("kernel") || abi.is_some_and(|abi| abi.value().ends_with("-kernel")) {
            Linkage::Kernel
        } else if body.is_none() || has("inline ( never )") {
            Linkage::Outlined
        } else if has("inline") {
            Linkage::Inlined
        } else {
            Linkage::Ordinary
        };
        let mut function = Function::new(
            &signature.ident.to_string(),
            &self.scope,
            linkage,
            self.site(&signature.ident),
        );
        let variable = |name: String| Variable {
            name,
            ..Variable::default()
        };
        for parameter in &signature.generics.params {
            function.templates.extend(match parameter {
                GenericParam::Const(constant) => Some(variable(constant.ident.to_string())),
                GenericParam::Type(ty) => Some(variable(ty.ident.to_string())),
                GenericParam::Lifetime(_) => None,
            });
        }
        for input in &signature.inputs {
            let FnArg::Typed(typed) = input else { continue };
            let (ty, is_reference) = match &*typed.ty {
                Type::Reference(reference) => (&*reference.elem, reference.mutability.is_some()),
                ty => (ty, false),
            };
            let mut parameter = variable(flow::bound_names(&typed.pat).pop().unwrap_or_default());
            parameter.is_reference = is_reference;
            if matches!(ty, Type::Array(_)) {
                graph::Type::ARRAY.clone_into(&mut parameter.ty.name);
            }
            function.parameters.push(parameter);
        }
        self.define(function, |walk| {
            body.into_iter().for_each(|body| walk.visit_block(body))
        });
    }

    /// Each rule is one more function of the macro's name.
    fn macro_rules(&mut self, name: &syn::Ident, rules: TokenStream) {
        let groups = rules.into_iter().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group),
            _ => None,
        });
        for body in groups.skip(1).step_by(2) {
            let function =
                Function::new(&format!("{name}!"), "", Linkage::Inlined, self.site(name));
            self.define(function, |walk| {
                walk.statements(tokens::transcribe(body.stream()), body.span())
            });
        }
    }

    /// Tokens that are probably code.
    fn statements(&mut self, tokens: TokenStream, span: Span) {
        match Block::parse_within.parse2(tokens.clone()) {
            Ok(statements) => statements
                .iter()
                .for_each(|statement| self.visit_stmt(statement)),
            Err(_) if !tokens::has_asm(tokens.clone()) => {}
            // As in `cfg_if!`, the code may be in braces of its own.
            Err(_) => {
                for token in tokens {
                    match token {
                        TokenTree::Group(group) => self.statements(group.stream(), group.span()),
                        TokenTree::Ident(word) if tokens::is_asm(&word.to_string()) => {
                            self.unreadable(
                                &place(self.file, span).into(),
                                "this macro's code has `asm!` in it, but could not be parsed"
                                    .into(),
                            );
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    fn unreadable(&mut self, site: &Site, message: String) {
        self.findings.push(Finding::not_analysed(site, message));
        self.builder.mark(Step::Unknown);
    }

    fn invoke(&mut self, call: &Macro) {
        let Some(name) = call.path.segments.last().map(|last| last.ident.to_string()) else {
            return;
        };
        let mut site = self.site(call);
        site.statement = site.frames.last().copied();
        if name == "asm" {
            match call.parse_body_with(|input: syn::parse::ParseStream| {
                statement::parse(input, self.file, site.clone())
            }) {
                Ok(asm) if asm.is_foreign => {}
                Ok(asm) => {
                    asm.expressions
                        .iter()
                        .for_each(|expression| self.visit_expr(expression));
                    asm.statement.lower(&mut self.builder, &mut self.findings);
                }
                Err(error) => {
                    self.unreadable(&site, format!("this `asm!` could not be parsed: {error}"))
                }
            }
        } else if tokens::is_asm(&name) {
            let text = call.tokens.to_string();
            if instruction::mentions_flag(&text) && asm::looks_like_ptx(&text) {
                self.unreadable(&site, format!("only `asm!` can be checked, not `{name}!`"));
            }
        } else {
            // Other macros hold templates of code, such as `quote!`, or data.
            if tokens::has_asm(call.tokens.clone()) && !name.contains("quote") {
                self.statements(call.tokens.clone(), call.span());
            }
            let is_call = matches!(&*name, "println" | "print" | "vprintf" | "dbg");
            match &*name {
                "panic" | "unreachable" | "todo" | "unimplemented" => self.builder.jump([], site),
                _ => {
                    let kind = if is_call {
                        CallKind::Instruction
                    } else {
                        CallKind::Builtin
                    };
                    self.builder
                        .call(Call::new(&format!("{name}!"), kind), site)
                }
            }
        }
    }
}

//! Rust's items and expressions as control flow.

use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Expr, ExprRange, Label, Lifetime, Pat, PathArguments, RangeLimits};

use super::Walk;
use super::tokens::spell;
use crate::expression;
use crate::graph::{Call, CallKind, Target, Type};

/// The modules whose functions are an instruction or two.
const BUILTIN_MODULES: [&str; 7] = ["core", "std", "ptr", "mem", "hint", "nvptx", "array"];

/// The variables that a pattern binds.
pub fn bound_names(pattern: &Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.0.push(pattern.ident.to_string());
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

fn name(label: Option<&Label>) -> Option<String> {
    label.map(|label| label.name.to_string())
}

impl Walk {
    fn bind(&mut self, pattern: &Pat, value: &str) {
        for name in bound_names(pattern) {
            self.builder
                .declare(name.clone(), Type::default(), Some(value.to_owned()));
            if matches!(pattern, Pat::Ident(_) | Pat::Type(_)) {
                self.builder.assign(name, value.to_owned());
            }
        }
    }

    fn branch(
        &mut self,
        condition: &str,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let mut fork = self.builder.fork();
        self.builder.arm(&mut fork, condition, true);
        then(self);
        self.builder.arm(&mut fork, condition, false);
        otherwise(self);
        self.builder.join(fork);
    }

    /// `#[cfg]` is a branch that the compiler decides.
    fn configured(&mut self, attributes: &[Attribute], code: impl FnOnce(&mut Self)) {
        let mut lists = attributes
            .iter()
            .filter_map(|attribute| attribute.meta.require_list().ok());
        match lists.find(|list| list.path.is_ident("cfg")) {
            Some(list) => self.branch(&spell(&list.tokens), code, |_| {}),
            None => code(self),
        }
    }

    fn within(&mut self, scope: String, code: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        code(self);
        self.scope = outer;
    }
}

impl<'ast> Visit<'ast> for Walk {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.attrs, &item.sig, Some(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.attrs, &item.sig, Some(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.function(&item.attrs, &item.sig, Some(body));
        }
    }

    fn visit_foreign_item_fn(&mut self, item: &syn::ForeignItemFn) {
        self.function(&item.attrs, &item.sig, None);
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        self.within(spell(&item.self_ty), |walk| {
            visit::visit_item_impl(walk, item)
        });
    }

    fn visit_item_trait(&mut self, item: &'ast syn::ItemTrait) {
        self.within(item.ident.to_string(), |walk| {
            visit::visit_item_trait(walk, item)
        });
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        match &item.ident {
            Some(name) => self.macro_rules(name, item.mac.tokens.clone()),
            None => self.invoke(&item.mac),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.invoke(call);
    }

    fn visit_stmt_macro(&mut self, statement: &syn::StmtMacro) {
        self.configured(&statement.attrs, |walk| walk.invoke(&statement.mac));
    }

    fn visit_expr_unsafe(&mut self, block: &'ast syn::ExprUnsafe) {
        self.configured(&block.attrs, |walk| walk.visit_block(&block.block));
    }

    fn visit_expr_block(&mut self, block: &'ast syn::ExprBlock) {
        self.builder
            .begin(Target::Block, name(block.label.as_ref()));
        self.configured(&block.attrs, |walk| walk.visit_block(&block.block));
        self.builder.end();
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        let Some(init) = &local.init else { return };
        if let (Expr::Closure(closure), [name]) = (&*init.expr, &bound_names(&local.pat)[..]) {
            let function = self.builder.function().closure(name, self.site(&local.pat));
            return self.define(function, |walk| walk.visit_expr(&closure.body));
        }
        self.configured(&local.attrs, |walk| {
            walk.visit_expr(&init.expr);
            let value = spell(&init.expr);
            if let Some((_, otherwise)) = &init.diverge {
                walk.branch(&value, |_| {}, |walk| walk.visit_expr(otherwise));
            }
            walk.bind(&local.pat, &value);
        });
    }

    fn visit_expr_closure(&mut self, closure: &'ast syn::ExprClosure) {
        self.builder.begin_callback();
        self.visit_expr(&closure.body);
        self.builder.end_callback(self.site(&closure.or1_token));
    }

    fn visit_expr_if(&mut self, branch: &'ast syn::ExprIf) {
        self.visit_expr(&branch.cond);
        self.branch(
            &spell(&branch.cond),
            |walk| walk.visit_block(&branch.then_branch),
            |walk| {
                branch
                    .else_branch
                    .iter()
                    .for_each(|(_, otherwise)| walk.visit_expr(otherwise))
            },
        );
    }

    fn visit_expr_match(&mut self, choice: &'ast syn::ExprMatch) {
        self.visit_expr(&choice.expr);
        let (subject, mut fork) = (spell(&choice.expr), self.builder.fork());
        for arm in &choice.arms {
            self.builder.arm(
                &mut fork,
                &format!("{subject} == {}", spell(&arm.pat)),
                true,
            );
            self.bind(&arm.pat, &subject);
            self.visit_expr(&arm.body);
        }
        self.builder.join(fork);
    }

    fn visit_expr_for_loop(&mut self, repeat: &'ast syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        let (bound, label) = (spell(&repeat.expr), name(repeat.label.as_ref()));
        let mut test = String::new();
        let counter = match (&*repeat.pat, &*repeat.expr) {
            (
                Pat::Ident(counter),
                Expr::Range(ExprRange {
                    start: Some(start),
                    limits,
                    end: Some(end),
                    ..
                }),
            ) => {
                self.bind(&repeat.pat, &spell(start));
                let operator = if matches!(limits, RangeLimits::Closed(_)) {
                    "<="
                } else {
                    "<"
                };
                test = format!("{} {operator} ( {} )", counter.ident, spell(end));
                Some(counter.ident.to_string())
            }
            _ => None,
        };
        self.builder.begin_loop(Some(&test), label);
        for name in bound_names(&repeat.pat)
            .into_iter()
            .filter(|_| counter.is_none())
        {
            self.builder
                .declare(name, Type::default(), Some(bound.clone()));
        }
        self.visit_block(&repeat.body);
        self.builder.end_loop_body();
        let count = if counter.is_some() { &test } else { &bound };
        counter
            .into_iter()
            .for_each(|counter| self.builder.update(counter, "+", "1"));
        self.builder
            .end_loop(Some((&test, count)), true, self.site(&repeat.for_token));
    }

    fn visit_expr_while(&mut self, repeat: &'ast syn::ExprWhile) {
        let test = spell(&repeat.cond);
        self.builder
            .begin_loop(Some(&test), name(repeat.label.as_ref()));
        self.visit_block(&repeat.body);
        self.builder.end_loop_body();
        self.visit_expr(&repeat.cond);
        self.builder
            .end_loop(Some((&test, &test)), true, self.site(&repeat.while_token));
    }

    fn visit_expr_loop(&mut self, repeat: &'ast syn::ExprLoop) {
        self.builder.begin_loop(None, name(repeat.label.as_ref()));
        self.visit_block(&repeat.body);
        self.builder
            .end_loop(None, true, self.site(&repeat.loop_token));
    }

    fn visit_expr_break(&mut self, exit: &'ast syn::ExprBreak) {
        visit::visit_expr_break(self, exit);
        self.builder.leave(
            &[Target::Loop],
            exit.label.as_ref().map(Lifetime::to_string).as_deref(),
        );
    }

    fn visit_expr_continue(&mut self, exit: &syn::ExprContinue) {
        self.builder
            .next_pass(exit.label.as_ref().map(Lifetime::to_string).as_deref());
    }

    fn visit_expr_return(&mut self, exit: &'ast syn::ExprReturn) {
        visit::visit_expr_return(self, exit);
        self.builder.leave(&[Target::Body], None);
    }

    fn visit_expr_assign(&mut self, assignment: &'ast syn::ExprAssign) {
        visit::visit_expr_assign(self, assignment);
        self.builder
            .assign(spell(&assignment.left), spell(&assignment.right));
    }

    fn visit_expr_binary(&mut self, operation: &'ast syn::ExprBinary) {
        let (left, right) = (&operation.left, &operation.right);
        self.visit_expr(left);
        match operation.op {
            BinOp::And(_) => {
                return self.branch(&spell(left), |walk| walk.visit_expr(right), |_| {});
            }
            BinOp::Or(_) => {
                return self.branch(&spell(left), |_| {}, |walk| walk.visit_expr(right));
            }
            _ => self.visit_expr(right),
        }
        let operator = spell(&operation.op);
        if operator.starts_with('-') {
            self.builder
                .subtract(spell(left), spell(right), self.site(operation));
        }
        if operator.ends_with('=') && !matches!(&*operator, "==" | "!=" | "<=" | ">=") {
            self.builder
                .update(spell(left), operator.trim_end_matches('='), &spell(right));
        }
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        visit::visit_expr_method_call(self, call);
        let name = call.method.to_string();
        if let (true, Some(subtrahend)) = (name.ends_with("_sub"), call.args.first()) {
            self.builder
                .subtract(spell(&call.receiver), spell(subtrahend), self.site(call));
        }
        // Pointers and iterators have methods with the very names that arithmetic goes by.
        if !matches!(
            &*name,
            "add" | "sub" | "offset" | "read" | "write" | "len" | "get"
        ) {
            let method = Call {
                receiver: Some(spell(&call.receiver)),
                templates: call
                    .turbofish
                    .iter()
                    .flat_map(|it| &it.args)
                    .map(spell)
                    .collect(),
                arguments: call.args.iter().map(spell).collect(),
                ..Call::new(&name, CallKind::Method)
            };
            self.builder.call(method, self.site(&call.method));
        }
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        visit::visit_expr_call(self, call);
        let Expr::Path(path) = &*call.func else {
            return;
        };
        let words: Vec<_> = path
            .path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let Some((name, modules)) = words.split_last() else {
            return;
        };
        let is_library = |module: &String| {
            BUILTIN_MODULES.contains(&&**module) || expression::is_integer_type(module)
        };
        if !modules.iter().any(is_library) {
            let is_builtin = name.starts_with(|c: char| c == '_' || c.is_uppercase());
            let kind = if is_builtin {
                CallKind::Builtin
            } else {
                CallKind::Function
            };
            let mut function = Call::new(name, kind);
            function.arguments = call.args.iter().map(spell).collect();
            if let Some(PathArguments::AngleBracketed(list)) =
                path.path.segments.last().map(|it| &it.arguments)
            {
                function.templates = list.args.iter().map(spell).collect();
            }
            self.builder.call(function, self.site(call));
        }
    }
}

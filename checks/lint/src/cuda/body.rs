//! Lays down a function's body from its syntax tree.

use tree_sitter::{Node, Parser};

use super::outline::Definition;
use super::prepare::Prepared;
use super::token::{Kind, Token};
use crate::finding::Site;
use crate::graph::{Builder, CallKind, Function, Linkage, Step, Target};
use crate::{Finding, Level, expression};

const MAX_DEPTH: usize = 4096;

/// Calls that no compiler inlines.
const LIBRARY_CALLS: [&str; 6] = [
    "printf",
    "vprintf",
    "malloc",
    "free",
    "assert",
    "__assertfail",
];

/// What looks like a call but is an instruction or two. So is any name that starts with `__` or one of these.
const BUILTINS: [&str; 14] = [
    "abs",
    "atomic",
    "clock",
    "const_cast",
    "llmax",
    "llmin",
    "make_",
    "max",
    "min",
    "reinterpret_cast",
    "static_cast",
    "ull",
    "umax",
    "umin",
];

/// Adds the function, and the lambdas in it that have names.
pub fn lower(
    definition: Definition,
    parser: &mut Parser,
    functions: &mut Vec<Function>,
    findings: &mut Vec<Finding>,
) {
    let prepared = Prepared::new(definition.body.unwrap_or_default(), definition.is_for_gpu);
    let tree = parser
        .parse(&prepared.text, None)
        .expect("the parser has a language");
    let builder = Builder::new(definition.function, definition.parameters);
    let mut walk = Walk {
        prepared,
        builder,
        functions,
        findings,
        depth: 0,
        unparsed: None,
    };
    walk.visit(tree.root_node());

    // Statements that the parser passed over still get their own checks.
    for (_, statement) in std::mem::take(&mut walk.prepared.statements) {
        walk.unparsed.get_or_insert(statement.site.clone());
        walk.builder.mark(Step::Unknown);
        statement.lower(&mut walk.builder, walk.findings);
    }
    let function = walk.builder.finish();
    if let Some(site) = walk.unparsed {
        let mut finding = Finding::not_analysed(
            &site,
            "this could not be parsed, so what passes between asm statements in this function is uncertain",
        );
        finding.level = Level::Warning;
        findings.push(finding);
    }
    functions.push(function);
}

struct Walk<'a> {
    prepared: Prepared,
    builder: Builder,
    functions: &'a mut Vec<Function>,
    findings: &'a mut Vec<Finding>,
    depth: usize,
    unparsed: Option<Site>,
}

impl Walk<'_> {
    fn tokens(&self, node: Node) -> &[Token] {
        self.prepared.tokens_in(node.byte_range())
    }

    /// The expression in a field, or nothing if there is none.
    fn text(&self, node: Node, field: &str) -> String {
        let child = node.child_by_field_name(field);
        child
            .map(|child| expression::spell(self.tokens(child)))
            .unwrap_or_default()
    }

    fn site(&self, node: Node) -> Site {
        let tokens = self.tokens(node);
        let before = self.prepared.tokens_in(0..node.start_byte()).last();
        match (tokens.first().or(before), tokens.last().or(before)) {
            (Some(first), Some(last)) => first.site_to(last),
            _ => self.builder.function().site.clone(),
        }
    }

    fn field(&mut self, node: Node, field: &str) {
        node.child_by_field_name(field)
            .into_iter()
            .for_each(|child| self.visit(child));
    }

    fn children(&mut self, node: Node) {
        node.children(&mut node.walk())
            .for_each(|child| self.visit(child));
    }

    fn visit(&mut self, node: Node) {
        if (node.is_error() || node.is_missing() || self.depth == MAX_DEPTH)
            && self.unparsed.is_none()
        {
            let tokens = self.tokens(node);
            self.unparsed = Some(tokens.first().map_or_else(|| self.site(node), Token::site));
        }
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.dispatch(node);
            self.depth -= 1;
        }
    }

    fn dispatch(&mut self, node: Node) {
        match node.kind() {
            "if_statement" | "conditional_expression" => {
                self.field(node, "condition");
                self.branch(
                    node,
                    "condition",
                    [Some("consequence"), Some("alternative")],
                );
            }
            "for_statement" | "for_range_loop" | "while_statement" | "do_statement" => {
                self.repeat(node)
            }
            "switch_statement" => self.switch(node),
            "break_statement" => self.builder.leave(&[Target::Loop, Target::Switch], None),
            "continue_statement" => self.builder.next_pass(None),
            "return_statement" => {
                self.children(node);
                self.builder.leave(&[Target::Body], None);
            }
            "goto_statement" => self
                .builder
                .jump([self.text(node, "label")], self.site(node)),
            "labeled_statement" => {
                self.builder
                    .label(self.text(node, "label"), self.site(node));
                self.children(node);
            }
            "call_expression" => self.call(node),
            "lambda_expression" => self.lambda(node),
            "binary_expression" | "assignment_expression" => self.operation(node),
            "update_expression" => {
                self.children(node);
                self.builder.update(self.text(node, "argument"), Vec::new());
            }
            "init_declarator" => {
                self.field(node, "value");
                self.builder
                    .assign(self.declared(node), self.text(node, "value"));
            }
            "sizeof_expression" | "static_assert_declaration" => {}
            _ => self.children(node),
        }
    }

    /// The name that a declaration introduces.
    fn declared(&self, node: Node) -> String {
        let declarator = self.text(node, "declarator");
        let mut names = expression::variables(&declarator);
        names
            .find(|name| !matches!(*name, "const" | "__restrict__"))
            .unwrap_or_default()
            .to_owned()
    }

    /// The fields that run when the condition holds and when it does not.
    fn branch(&mut self, node: Node, condition: &str, arms: [Option<&str>; 2]) {
        let (condition, mut fork) = (self.text(node, condition), self.builder.fork());
        for (arm, holds) in arms.into_iter().zip([true, false]) {
            self.builder.arm(&mut fork, &condition, holds);
            arm.into_iter().for_each(|field| self.field(node, field));
        }
        self.builder.join(fork);
    }

    fn operation(&mut self, node: Node) {
        self.field(node, "left");
        let operator = node
            .child_by_field_name("operator")
            .map_or("", |operator| operator.kind());
        match operator {
            "&&" => return self.branch(node, "left", [Some("right"), None]),
            "||" => return self.branch(node, "left", [None, Some("right")]),
            _ => self.field(node, "right"),
        }
        if matches!(operator, "-" | "-=") {
            self.builder.subtract(
                self.text(node, "left"),
                self.text(node, "right"),
                self.site(node),
            );
        }
        match (node.kind(), operator) {
            ("binary_expression", _) => {}
            (_, "=") => self
                .builder
                .assign(self.text(node, "left"), self.text(node, "right")),
            _ => self
                .builder
                .update(self.text(node, "left"), vec![self.text(node, "right")]),
        }
    }

    fn repeat(&mut self, node: Node) {
        self.field(node, "initializer");
        let bound = match node.kind() {
            "for_range_loop" => self.text(node, "right"),
            _ => self.text(node, "condition"),
        };
        if matches!(&*bound, "0" | "false") {
            self.builder.begin(Target::Switch, None);
            self.field(node, "body");
            return self.builder.end();
        }
        let bound = (!matches!(&*bound, "" | "1" | "true")).then(|| self.trip_count(node, bound));
        self.builder
            .begin_loop(bound.is_some() && node.kind() != "do_statement", None);
        self.field(node, "body");
        self.builder.end_loop_body();
        self.field(node, "update");
        self.field(node, "condition");
        let may_be_unrolled = !self.prepared.rolled.contains(&node.start_byte());
        let keyword = self
            .tokens(node)
            .first()
            .map(Token::site)
            .unwrap_or_default();
        self.builder.end_loop(bound, may_be_unrolled, keyword);
    }

    /// In `for (p = base; p < base + 4; ...)`, only the 4 counts.
    fn trip_count(&self, node: Node, condition: String) -> String {
        let initializer = self.text(node, "initializer");
        let start = initializer
            .split_once(" = ")
            .map(|halves| halves.1.trim_end_matches(" ;"));
        let length = start.and_then(|start| condition.split_once(&format!(" {start} + ")));
        length
            .map(|halves| halves.1.to_owned())
            .unwrap_or(condition)
    }

    fn switch(&mut self, node: Node) {
        self.field(node, "condition");
        let (subject, mut fork) = (self.text(node, "condition"), self.builder.fork());
        self.builder.begin(Target::Switch, None);
        let mut has_default = false;
        if let Some(body) = node.child_by_field_name("body") {
            for case in body.children(&mut body.walk()) {
                if case.kind() == "case_statement" {
                    let value = self.text(case, "value");
                    has_default |= value.is_empty();
                    self.builder
                        .case(&mut fork, &format!("{subject} == {value}"), true);
                }
                self.visit(case);
            }
        }
        if !has_default {
            self.builder.arm(&mut fork, &format!("{subject} == "), true);
        }
        self.builder.end();
        self.builder.join(fork);
    }

    fn call(&mut self, node: Node) {
        self.children(node);
        let is_placeholder = self.text(node, "function") == "__asm_statement";
        if is_placeholder
            && let Some(statement) = self.prepared.statements.remove(&node.start_byte())
        {
            return statement.lower(&mut self.builder, self.findings);
        }
        let Some(callee) = node.child_by_field_name("function") else {
            return;
        };
        let tokens = self.tokens(callee);
        let has_arguments = tokens.last().is_some_and(|last| last.text.starts_with('>'));
        let end = tokens
            .iter()
            .rposition(|token| has_arguments && token.is("<"))
            .unwrap_or(tokens.len());
        let Some(name) = tokens[..end].last().filter(|name| name.kind == Kind::Word) else {
            return;
        };
        let is_builtin = name.text.starts_with("__")
            || BUILTINS
                .iter()
                .any(|builtin| name.text.starts_with(builtin))
            || expression::is_integer_type(&name.text)
            || matches!(callee.kind(), "primitive_type")
            || tokens.iter().any(|token| token.is("std"));
        let kind = match callee.kind() {
            "field_expression" => CallKind::Method,
            _ if LIBRARY_CALLS.contains(&&*name.text) => CallKind::Instruction,
            _ if is_builtin => CallKind::Builtin,
            _ => CallKind::Function,
        };
        let (name, site) = (name.text.clone(), self.site(node));
        self.builder.call(&name, kind, site);
    }

    /// One that is kept in a variable is a function. Any other is taken to run where it stands, as `static_for` would run it.
    fn lambda(&mut self, node: Node) {
        let site = self
            .tokens(node)
            .first()
            .map(Token::site)
            .unwrap_or_default();
        if let Some(declaration) = node
            .parent()
            .filter(|parent| parent.kind() == "init_declarator")
        {
            let function = Function::new(
                &self.declared(declaration),
                &self.builder.function().scope,
                Linkage::Inlined,
                site,
            );
            let outer = std::mem::replace(&mut self.builder, Builder::new(function, Vec::new()));
            self.field(node, "body");
            self.functions
                .push(std::mem::replace(&mut self.builder, outer).finish());
        } else {
            self.builder.begin_callback();
            self.field(node, "body");
            self.builder.end_callback(site);
        }
    }
}

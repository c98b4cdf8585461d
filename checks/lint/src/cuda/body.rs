//! Lays down a function's body from its syntax tree.

use tree_sitter::{Node, Parser};

use super::outline::Definition;
use super::prepare::Prepared;
use super::token::Token;
use super::unset::Unset;
use crate::finding::Site;
use crate::graph::{Builder, Function, Step, Target};
use crate::{Finding, expression};

const MAX_DEPTH: usize = 4096;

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
    let mut builder = Builder::new(definition.function);
    for (field, value) in definition.initialisers {
        builder.assign(field, value);
    }
    let mut walk = Walk {
        unset: Unset::new(&prepared.tokens),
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
    let mut function = walk.builder.finish();
    function.unparsed = walk.unparsed;
    functions.push(function);
}

pub struct Walk<'a> {
    pub prepared: Prepared,
    pub unset: Unset,
    pub builder: Builder,
    functions: &'a mut Vec<Function>,
    pub findings: &'a mut Vec<Finding>,
    depth: usize,
    unparsed: Option<Site>,
}

impl Walk<'_> {
    pub fn tokens(&self, node: Node) -> &[Token] {
        self.prepared.tokens_in(node.byte_range())
    }

    /// The expression in a field, or nothing if there is none.
    pub fn text(&self, node: Node, field: &str) -> String {
        let child = node.child_by_field_name(field);
        child
            .map(|child| expression::spell(self.tokens(child)))
            .unwrap_or_default()
    }

    pub fn site(&self, node: Node) -> Site {
        let tokens = self.tokens(node);
        let before = self.prepared.tokens_in(0..node.start_byte()).last();
        match (tokens.first().or(before), tokens.last().or(before)) {
            (Some(first), Some(last)) => first.site_to(last),
            _ => self.builder.function().site.clone(),
        }
    }

    pub fn field(&mut self, node: Node, field: &str) {
        node.child_by_field_name(field)
            .into_iter()
            .for_each(|child| self.visit(child));
    }

    pub fn children(&mut self, node: Node) {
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
                let operator = if self.text(node, "operator") == "--" {
                    "-"
                } else {
                    "+"
                };
                self.builder
                    .update(self.text(node, "argument"), operator, "1");
            }
            "declaration" => self.declaration(node),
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
            _ => self.builder.update(
                self.text(node, "left"),
                operator.trim_end_matches('='),
                &self.text(node, "right"),
            ),
        }
    }

    fn repeat(&mut self, node: Node) {
        self.field(node, "initializer");
        let test = self.text(node, "condition");
        if matches!(&*test, "0" | "false") {
            self.builder.begin(Target::Switch, None);
            self.field(node, "body");
            return self.builder.end();
        }
        let bound = match node.kind() {
            "for_range_loop" => Some(self.text(node, "right")),
            _ => (!matches!(&*test, "" | "1" | "true")).then(|| self.trip_count(node, &test)),
        };
        let is_tested_first = bound.is_some() && node.kind() != "do_statement";
        if is_tested_first && (test.contains("++") || test.contains("--")) {
            self.field(node, "condition");
        }
        self.builder
            .begin_loop(is_tested_first.then_some(&test), None);
        if node.kind() == "for_range_loop" {
            self.builder
                .declare(self.declared(node), Default::default(), bound.clone());
        }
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
        self.builder.end_loop(
            bound.as_deref().map(|bound| (&*test, bound)),
            may_be_unrolled,
            keyword,
        );
    }

    /// In `for (p = base; p < base + 4; ...)`, only the 4 counts.
    fn trip_count(&self, node: Node, condition: &str) -> String {
        let initializer = self.text(node, "initializer");
        let start = initializer
            .split_once(" = ")
            .map(|halves| halves.1.trim_end_matches(" ;"));
        let length = start.and_then(|start| condition.split_once(&format!(" {start} + ")));
        length.map_or(condition, |halves| halves.1).to_owned()
    }

    fn switch(&mut self, node: Node) {
        self.field(node, "condition");
        let (subject, mut fork) = (self.text(node, "condition"), self.builder.fork());
        self.builder.begin(Target::Switch, None);
        let body = node.child_by_field_name("body");
        let cases = body.map_or(Vec::new(), |body| {
            Vec::from_iter(body.children(&mut body.walk()))
        });
        let test = |walk: &Self, case: Node| {
            let value = (case.kind() == "case_statement").then(|| walk.text(case, "value"));
            value.map(|value| (!value.is_empty()).then(|| format!("( {subject} ) == ( {value} )")))
        };
        let any = Vec::from_iter(cases.iter().filter_map(|&case| test(self, case)?)).join(" || ");
        let mut has_default = false;
        for case in cases {
            if let Some(test) = test(self, case) {
                has_default |= test.is_none();
                self.builder
                    .case(&mut fork, test.as_ref().unwrap_or(&any), test.is_some());
            }
            self.visit(case);
        }
        if !has_default {
            self.builder.arm(&mut fork, &any, false);
        }
        self.builder.end();
        self.builder.join(fork);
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
            let function = self
                .builder
                .function()
                .closure(&self.declared(declaration), site);
            let outer = std::mem::replace(&mut self.builder, Builder::new(function));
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

//! Lays down calls, and the declarations that may call a constructor.

use tree_sitter::Node;

use super::body::Walk;
use super::declaration;
use super::token::{self, Kind, Token};
use super::unset::Declaration;
use crate::asm::Statement;
use crate::expression;
use crate::graph::{Call, CallKind, Type};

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

/// A variable with one of these has a value from elsewhere.
const LASTING: [&str; 3] = ["static", "extern", "__shared__"];

/// CUDA's own structs of integers.
const VECTORS: [&str; 8] = [
    "int2",
    "int4",
    "uint2",
    "uint3",
    "uint4",
    "ulong2",
    "ulonglong2",
    "ulonglong4",
];

impl Walk<'_> {
    pub fn call(&mut self, node: Node) {
        self.children(node);
        let is_placeholder = self.text(node, "function") == "__asm_statement";
        if is_placeholder
            && let Some(mut statement) = self.prepared.statements.remove(&node.start_byte())
        {
            self.mark_unset(&mut statement, node);
            return statement.lower(&mut self.builder, self.findings);
        }
        let Some(callee) = node.child_by_field_name("function") else {
            return;
        };
        let tokens = self.tokens(callee);
        let Some((position, Type { name, arguments })) = declaration::last_name(tokens) else {
            return;
        };
        if arguments.is_none() && position + 1 < tokens.len() {
            return;
        }
        let is_builtin = name.starts_with("__")
            || BUILTINS.iter().any(|builtin| name.starts_with(builtin))
            || expression::is_integer_type(&name)
            || matches!(callee.kind(), "primitive_type")
            || tokens.iter().any(|token| token.is("std"));
        let receiver =
            Some(self.text(callee, "argument")).filter(|_| callee.kind() == "field_expression");
        let kind = match &receiver {
            Some(_) => CallKind::Method,
            _ if LIBRARY_CALLS.contains(&&*name) => CallKind::Instruction,
            _ if is_builtin => CallKind::Builtin,
            _ => CallKind::Function,
        };
        let class = match &receiver {
            Some(object) => self.builder.function().objects.get(object).cloned(),
            None => declaration::last_name(&tokens[..position]).map(|found| found.1),
        };
        let list = node.child_by_field_name("arguments");
        let list = list.map_or(Vec::new(), |list| {
            Vec::from_iter(list.named_children(&mut list.walk()))
        });
        let call = Call {
            name,
            kind,
            receiver: receiver.filter(|object| object != "this"),
            class: class.unwrap_or_default(),
            templates: arguments.unwrap_or_default(),
            arguments: list
                .into_iter()
                .map(|it| expression::spell(self.tokens(it)))
                .collect(),
        };
        self.builder.call(call, self.site(node));
    }

    /// Notes which outputs of `statement`, which is at `node`, start with no value.
    fn mark_unset(&self, statement: &mut Statement, node: Node) {
        let at = self.prepared.index(node.start_byte());
        let outputs = statement
            .operands
            .iter_mut()
            .filter(|it| it.output.is_some());
        for operand in outputs {
            let input = operand.input.as_deref().unwrap_or_default();
            let declared = self.unset.since(input, at, &self.prepared.tokens);
            operand.is_unset = declared.is_some_and(|start| self.runs_in_turn(node, start));
        }
    }

    /// Whether `node` first runs before the code after it does, counting from the token `start`.
    fn runs_in_turn(&self, node: Node, start: usize) -> bool {
        let around = std::iter::successors(node.parent(), Node::parent);
        let mut is_conditional = false;
        for outer in around.take_while(|it| self.prepared.index(it.start_byte()) >= start) {
            match outer.kind() {
                "if_statement" | "switch_statement" => is_conditional = true,
                "for_statement" | "for_range_loop" | "while_statement" | "do_statement"
                    if is_conditional =>
                {
                    return false;
                }
                "lambda_expression" | "labeled_statement" => return false,
                _ => {}
            }
        }
        true
    }

    pub fn declaration(&mut self, node: Node) {
        let ty = node
            .child_by_field_name("type")
            .and_then(|ty| declaration::last_name(self.tokens(ty)));
        let ty = ty.unwrap_or_default().1;
        let is_lasting = |token: &Token| LASTING.contains(&&*token.text);
        let is_automatic = !self.tokens(node).iter().any(is_lasting);
        let block = node.parent().unwrap_or(node);
        for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
            self.children(declarator);
            let tokens = self.tokens(declarator).to_vec();
            let is_name = |token: &Token| {
                token.kind == Kind::Word && !declaration::QUALIFIERS.contains(&&*token.text)
            };
            if let Some(position) = tokens.iter().position(is_name) {
                let is_alias = tokens[..position]
                    .iter()
                    .any(|token| token.kind != Kind::Word);
                let after_name = &tokens[position + 1..];
                let parts = Vec::from_iter(token::outermost(after_name));
                let is_bare = is_automatic
                    && !is_alias
                    && parts.iter().all(|&index| after_name[index].is("["));
                let declaration = Declaration {
                    scope: self.prepared.index(declarator.end_byte())
                        ..self.prepared.index(block.end_byte()),
                    bare_dimensions: is_bare.then_some(parts.len()),
                    is_vector: VECTORS.contains(&&*ty.name),
                };
                self.unset.declare(&tokens[position].text, declaration);
                self.declarator(&tokens[position..], ty.clone(), is_alias);
            }
        }
        // The condition of `if (int x = f())`.
        self.field(node, "value");
    }

    /// `tokens` start with the name. An alias is a pointer or a reference.
    fn declarator(&mut self, tokens: &[Token], mut ty: Type, is_alias: bool) {
        let (name, mut rest) = (tokens[0].text.to_string(), &tokens[1..]);
        let is_list = |tokens: &[Token]| {
            tokens
                .first()
                .is_some_and(|open| open.is("(") || open.is("{"))
                && token::closing(tokens, 0) == tokens.len() - 1
        };
        if let [equals, value @ ..] = rest
            && equals.is("=")
        {
            rest = value;
            // `auto chain = Chain<4>()` names the class after the sign.
            let open = token::outermost(value)
                .last()
                .filter(|&open| is_list(&value[open..]));
            if let Some((open, (_, made))) =
                open.and_then(|open| Some((open, declaration::last_name(&value[..open])?)))
                && self.builder.function().classes.contains_key(&made.name)
            {
                (ty, rest) = (made, &value[open..]);
            }
        }
        let is_class =
            self.builder.function().classes.contains_key(&ty.name) && !ty.name.is_empty();
        let inside = is_list(rest).then(|| &rest[1..rest.len() - 1]);
        let value = inside.map_or_else(|| expression::spell(rest), declaration::spell_value);
        self.builder
            .declare(name.clone(), ty.clone(), Some(value.clone()));
        if is_class && !is_alias && (rest.is_empty() || inside.is_some()) {
            let call = Call {
                receiver: Some(name),
                arguments: declaration::spell_all(inside.unwrap_or_default()),
                class: ty.clone(),
                ..Call::new(&ty.name, CallKind::Constructor)
            };
            self.builder.call(call, tokens[0].site());
        } else if rest.first().is_some_and(|first| !first.is("[")) {
            self.builder.assign(name, value);
        }
    }
}

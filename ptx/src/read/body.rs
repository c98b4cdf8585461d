//! The statements of a function or a template.

use std::collections::HashSet;

use super::MAX_NESTING;
use super::cursor::{Cursor, too_deep};
use super::declaration::Home;
use super::lexer::{Dialect, Kind};
use super::operand::{self, Role};
use crate::Error;
use crate::ast::{
    Directive, Guard, Instruction, Location, Operand, Position, Statement, StatementKind,
};

impl Cursor<'_> {
    /// Reads to the brace that closes a function, or to the end of a template.
    pub fn statements(&mut self) -> Result<Vec<Statement>, Error> {
        let is_template = self.dialect == Dialect::Template;
        let (mut statements, mut depth) = (Vec::new(), 0_usize);
        loop {
            while let Some((token, text)) = self.comment() {
                let (line, span) = (token.line, token.start..token.end());
                let kind = StatementKind::Comment(text);
                statements.push(Statement { line, span, kind });
            }
            let Some(first) = self.peek() else {
                return match is_template {
                    true => Ok(statements),
                    false => Err(self.expected("`}`")),
                };
            };
            let mut declared = Vec::new();
            let kind = if is_template && self.eat(";") {
                continue;
            } else if self.eat("{") {
                depth += 1;
                if depth > MAX_NESTING {
                    return Err(too_deep(first.line));
                }
                Some(StatementKind::Open)
            } else if self.eat("}") {
                if !is_template && depth == 0 {
                    return Ok(statements);
                }
                depth = depth.saturating_sub(1);
                Some(StatementKind::Close)
            } else if self.starts_declaration() {
                declared = self.declarations(Home::Body)?;
                None
            } else if is_template && self.starts_function() {
                self.header()?;
                self.expect(";")?;
                continue;
            } else {
                Some(self.statement()?)
            };
            let (line, span) = (first.line, first.start..self.tokens[self.next - 1].end());
            let kinds = declared.into_iter().map(StatementKind::Declaration);
            statements.extend(kinds.chain(kind).map(|kind| Statement {
                line,
                span: span.clone(),
                kind,
            }));
        }
    }

    fn statement(&mut self) -> Result<StatementKind, Error> {
        Ok(if self.eat(".loc") {
            StatementKind::Location(self.location()?)
        } else if self.ahead(0).starts_with('.') {
            StatementKind::Directive(self.directive()?)
        } else if self.ahead(1) == ":" {
            let label = self.new_name("a label")?;
            self.next += 1;
            StatementKind::Label(label)
        } else {
            StatementKind::Instruction(self.instruction()?)
        })
    }

    /// Each directive has its own grammar, since not all of them run to a semicolon.
    pub fn directive(&mut self) -> Result<Directive, Error> {
        let (name, start) = (self.ahead(0), self.next + 1);
        let has_label = self.tokens[..self.next].last().map(|token| token.text) == Some(":");
        self.next += 1;
        match name {
            ".pragma" => drop(self.commas(Self::string)?),
            ".branchtargets" | ".calltargets" | ".callprototype" if !has_label => {
                return Err(self.refuse_last(format!("`{name}` needs a label before it")));
            }
            ".branchtargets" | ".calltargets" => drop(self.commas(|it| it.word("a name"))?),
            ".callprototype" => {
                self.parameters(Home::Prototype)?;
                self.expect("_")?;
                self.parameters(Home::Prototype)?;
                self.function_directives()?;
            }
            _ => {
                return Err(self.refuse_last(format!(
                    "`{name:.60}` is not a directive that this reader accepts inside a function"
                )));
            }
        }
        let texts = self.tokens[start..self.next].iter().map(|token| token.text);
        let arguments = texts.filter(|&text| text != ",").map(str::to_owned);
        let directive = Directive {
            name: name[1..].to_owned(),
            arguments: arguments.collect(),
        };
        self.expect(";")?;
        Ok(directive)
    }

    fn position(&mut self) -> Result<Position, Error> {
        Ok(Position {
            file: self.integer()?,
            line: self.integer()?,
            column: self.integer()?,
        })
    }

    fn location(&mut self) -> Result<Location, Error> {
        let (position, mut inlined_at) = (self.position()?, None);
        if self.eat(",") {
            self.expect("function_name")?;
            if self.take(Kind::Dotted).is_none() {
                self.word("a label")?;
            }
            if self.eat("+") {
                self.integer::<u64>()?;
            }
            self.expect(",")?;
            self.expect("inlined_at")?;
            inlined_at = Some(self.position()?);
        }
        Ok(Location {
            position,
            inlined_at,
        })
    }

    fn instruction(&mut self) -> Result<Instruction, Error> {
        let (line, mut guard) = (self.line(), None);
        if self.eat("@") {
            let negated = self.eat("!");
            let predicate = self.word("a predicate")?;
            guard = Some(Guard { predicate, negated });
        }
        let opcode = self.word("an instruction")?;
        // To ptxas these are part of the opcode.
        if matches!(self.ahead(0), ".lo" | ".hi" | ".wide" | ".l" | ".r")
            && self.dialect == Dialect::Module
            && self.tokens[self.next - 1].end() != self.tokens[self.next].start
        {
            return Err(self.refuse_last(format!("`{opcode:.60}` must touch its first modifier")));
        }
        let modifiers = std::iter::from_fn(|| self.take(Kind::Dotted));
        let modifiers = modifiers.map(|text| text[1..].to_owned()).collect();
        let role = match &*opcode {
            "call" => Role::Call,
            _ => Role::Instruction,
        };
        let refusal = |fault| Err(Error::new(line, format!("`{opcode:.60}` {fault}")));
        let (tokens, mut operands) = (self.until(&[])?, Vec::new());
        for tokens in operand::split(&self.tokens[tokens]) {
            if operand::lacks_punctuation(tokens) {
                return refusal("lacks an operand, a comma or its semicolon");
            }
            operands.push(self.operand(tokens, role)?);
        }
        self.expect(";")?;
        if self.dialect == Dialect::Module && operands.first().is_some_and(repeats_a_register) {
            return refusal("has one register for two of its results");
        }
        Ok(Instruction {
            guard,
            opcode,
            modifiers,
            operands,
        })
    }
}

/// PTX does not say which result such a register keeps.
fn repeats_a_register(results: &Operand) -> bool {
    let mut seen = HashSet::new();
    let is_repeated = |name| name != "_" && !seen.insert(name);
    matches!(
        results,
        Operand::Pair(..) | Operand::Vector(_) | Operand::List(_)
    ) && results.names().into_iter().any(is_repeated)
}

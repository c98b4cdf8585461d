//! Statements and declarations.

use super::cursor::{Cursor, too_deep};
use super::lexer::Kind;
use super::{MAX_NESTING, operand};
use crate::Error;
use crate::ast::{
    Directive, Guard, Instruction, Location, Position, Statement, StatementKind, Variable,
};

const SPACES: [&str; 8] = [
    ".reg", ".sreg", ".param", ".local", ".shared", ".global", ".const", ".tex",
];
pub const LINKAGES: [&str; 4] = [".visible", ".extern", ".weak", ".common"];

fn is_type(word: &str) -> bool {
    let digits = word
        .strip_prefix("bf")
        .or(word.strip_prefix(['b', 'u', 's', 'f']));
    digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
        || matches!(word, "pred" | "texref" | "samplerref" | "surfref")
}

impl Cursor<'_> {
    /// Reads to the brace that closes a function, or else to the end of the text.
    pub fn statements(&mut self, in_function: bool) -> Result<Vec<Statement>, Error> {
        let (mut statements, mut depth) = (Vec::new(), 0_usize);
        loop {
            while let Some((token, text)) = self.comment() {
                let (line, span) = (token.line, token.start..token.end());
                statements.push(Statement {
                    line,
                    span,
                    kind: StatementKind::Comment(text),
                });
            }
            let Some(first) = self.peek() else {
                return if in_function {
                    Err(self.expected("`}`"))
                } else {
                    Ok(statements)
                };
            };
            let mut declared = Vec::new();
            let kind = if self.eat(";") {
                continue;
            } else if self.eat("{") {
                depth += 1;
                if depth > MAX_NESTING {
                    return Err(too_deep(first.line));
                }
                Some(StatementKind::Open)
            } else if self.eat("}") {
                if in_function && depth == 0 {
                    return Ok(statements);
                }
                depth = depth.saturating_sub(1);
                Some(StatementKind::Close)
            } else if self.starts_declaration() {
                declared = self.declarations()?;
                None
            } else {
                Some(self.statement()?)
            };
            let (line, span) = (first.line, first.start..self.tokens[self.next - 1].end());
            for kind in declared
                .into_iter()
                .map(StatementKind::Declaration)
                .chain(kind)
            {
                statements.push(Statement {
                    line,
                    span: span.clone(),
                    kind,
                });
            }
        }
    }

    fn statement(&mut self) -> Result<StatementKind, Error> {
        Ok(if self.eat(".loc") {
            StatementKind::Location(self.location()?)
        } else if let Some(name) = self.take(Kind::Dotted) {
            let directive = self.directive(name)?;
            self.expect(";")?;
            StatementKind::Directive(directive)
        } else if self.ahead(1) == ":" {
            let label = self.word("a label")?;
            self.next += 1;
            StatementKind::Label(label)
        } else {
            StatementKind::Instruction(self.instruction()?)
        })
    }

    /// The arguments of a directive that ends in `;`.
    pub fn directive(&mut self, dotted: &str) -> Result<Directive, Error> {
        let texts = self.until(&[])?.iter().map(|token| token.text);
        let arguments = texts
            .filter(|&text| text != ",")
            .map(str::to_owned)
            .collect();
        Ok(Directive {
            name: dotted[1..].to_owned(),
            arguments,
        })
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
        while self.eat(",") {
            if self.eat("inlined_at") {
                inlined_at = Some(self.position()?);
                continue;
            }
            self.expect("function_name")?;
            if self.take(Kind::Dotted).is_none() {
                self.word("a label")?;
            }
            if self.eat("+") {
                self.integer::<u64>()?;
            }
        }
        Ok(Location {
            position,
            inlined_at,
        })
    }

    fn instruction(&mut self) -> Result<Instruction, Error> {
        let (line, source) = (self.line(), self.source);
        let mut guard = None;
        if self.eat("@") {
            let negated = self.eat("!");
            guard = Some(Guard {
                predicate: self.word("a predicate")?,
                negated,
            });
        }
        let opcode = self.word("an instruction")?;
        let modifiers = std::iter::from_fn(|| self.take(Kind::Dotted));
        let modifiers = modifiers.map(|text| text[1..].to_owned()).collect();
        let operands: Option<_> = operand::split(self.until(&[])?)
            .map(|tokens| operand::operand(source, tokens, opcode == "call"))
            .collect();
        let operands = operands.ok_or_else(|| {
            let message = format!("`{opcode:.60}` lacks an operand, a comma or its semicolon");
            Error::new(line, message)
        })?;
        self.expect(";")?;
        Ok(Instruction {
            guard,
            opcode,
            modifiers,
            operands,
        })
    }

    pub fn starts_declaration(&self) -> bool {
        let linkage = usize::from(LINKAGES.contains(&self.ahead(0)));
        SPACES.contains(&self.ahead(linkage))
    }

    /// `.reg .u32 a, b;`
    pub fn declarations(&mut self) -> Result<Vec<Variable>, Error> {
        let kind = self.variable_kind()?;
        let mut variables = vec![self.declarator(kind.clone())?];
        while self.eat(",") {
            variables.push(self.declarator(kind.clone())?);
        }
        self.expect(";")?;
        Ok(variables)
    }

    /// The dotted words before a variable's name.
    pub fn variable_kind(&mut self) -> Result<Variable, Error> {
        let mut variable = Variable {
            line: self.line(),
            ..Variable::default()
        };
        let mut is_pointee = false;
        while let Some(dotted) = self.take(Kind::Dotted) {
            match &dotted[1..] {
                "align" if is_pointee => drop(self.integer::<u64>()?),
                "align" => variable.align = Some(self.integer()?),
                "attribute" => self.skip_parentheses()?,
                word @ ("v2" | "v4" | "v8") => variable.vector = word[1..].parse().ok(),
                word if SPACES.contains(&dotted) && !is_pointee => variable.space = word.into(),
                word if is_type(word) => variable.ty = word.into(),
                word => {
                    is_pointee |= word == "ptr";
                    variable.attributes.push(word.into());
                }
            }
        }
        if variable.space.is_empty() || variable.ty.is_empty() {
            return Err(self.expected("a state space and a type, as in `.reg .u32`"));
        }
        Ok(variable)
    }

    pub fn skip_parentheses(&mut self) -> Result<(), Error> {
        self.expect("(")?;
        self.until(&[])?;
        self.expect(")")
    }

    /// A variable's name and what follows it.
    pub fn declarator(&mut self, mut variable: Variable) -> Result<Variable, Error> {
        variable.name = self.word("a name")?;
        if self.eat("<") {
            variable.count = Some(self.integer()?);
            self.expect(">")?;
        }
        while self.eat("[") {
            let length = (self.ahead(0) != "]").then(|| self.integer());
            variable.dimensions.push(length.transpose()?);
            self.expect("]")?;
        }
        if self.eat("=") {
            let source = self.source;
            let value = operand::operand(source, self.until(&[","])?, false);
            let malformed = || Error::new(variable.line, "this initialiser is malformed");
            variable.initializer = Some(value.ok_or_else(malformed)?);
        }
        Ok(variable)
    }
}

//! PTX text to its syntax tree.

mod body;
mod cursor;
mod lexer;
mod operand;

use self::cursor::Cursor;
use self::lexer::Kind;
use crate::Error;
use crate::ast::{Directive, Function, Module, Statement, Variable};

/// The longest text that is read.
pub const MAX_BYTES: usize = 256 << 20;

/// How deep scopes, and brackets in an operand, may be nested.
pub const MAX_NESTING: usize = 256;

/// Reads a module.
pub fn parse(text: &str) -> Result<Module, Error> {
    let mut cursor = Cursor::new(text)?;
    let mut module = Module::default();
    loop {
        cursor.keep_comments(&mut module);
        if cursor.peek().is_none() {
            return Ok(module);
        }
        cursor.item(&mut module)?;
    }
}

/// Reads a bare list of statements, such as an asm template, whose braces need not balance.
/// `%0` is a name like any other, and `%%` stands for `%`.
pub fn parse_statements(text: &str) -> Result<Vec<Statement>, Error> {
    Cursor::new(text)?.statements(false)
}

impl Cursor<'_> {
    fn keep_comments(&mut self, module: &mut Module) {
        while let Some((token, text)) = self.comment() {
            module.comments.push((token.line, text));
        }
    }

    fn item(&mut self, module: &mut Module) -> Result<(), Error> {
        if self.starts_declaration() {
            module.variables.extend(self.declarations()?);
            return Ok(());
        }
        let line = self.line();
        let Some(name) = self.take(Kind::Dotted) else {
            return match self.eat(";") {
                true => Ok(()),
                false => Err(self.expected("a directive such as `.version` or `.entry`")),
            };
        };
        match name {
            _ if body::LINKAGES.contains(&name) => {}
            ".version" => {
                let parts = self.ahead(0).split_once('.');
                let version =
                    parts.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
                module.version =
                    Some(version.ok_or_else(|| self.expected("a version such as 7.0"))?);
                self.next += 1;
            }
            ".target" => {
                module.target = vec![self.word("a target such as sm_90")?];
                while self.eat(",") {
                    module.target.push(self.word("a target option")?);
                }
            }
            ".address_size" => module.address_size = Some(self.integer()?),
            ".file" => module.files.push(self.file()?),
            ".section" => {
                self.until(&["{"])?;
                self.expect("{")?;
                self.until(&[])?;
                self.expect("}")?;
            }
            ".entry" | ".func" => {
                let mut function = self.header(line, name == ".entry")?;
                self.keep_comments(module);
                if self.eat("{") {
                    function.body = Some(self.statements(true)?);
                }
                module.functions.push(function);
            }
            ".pragma" | ".alias" => drop(self.directive(name)?),
            _ => {
                return Err(Error::new(
                    line,
                    format!("`{name:.60}` is not a directive of a module"),
                ));
            }
        }
        Ok(())
    }

    /// The index and path of a `.file`. LLVM may write the folder and the name apart.
    fn file(&mut self) -> Result<(u32, String), Error> {
        let index = self.integer()?;
        let mut path = String::new();
        while let Some(quoted) = self.take(Kind::Quoted) {
            let part = quoted[1..quoted.len() - 1].replace("\\\\", "\\");
            let is_whole = path.is_empty() || part.starts_with('/');
            path = if is_whole {
                part
            } else {
                format!("{path}/{part}")
            };
        }
        while self.eat(",") {
            self.integer::<u64>()?;
        }
        Ok((index, path))
    }

    fn header(&mut self, line: u32, is_entry: bool) -> Result<Function, Error> {
        if self.eat(".attribute") {
            self.skip_parentheses()?;
        }
        let returns = self.parameters()?;
        let name = self.word("the function's name")?;
        let parameters = self.parameters()?;
        let mut directives = Vec::new();
        while let Some(dotted) = self.peek().filter(|token| token.kind == Kind::Dotted)
            && !self.starts_declaration()
            && !body::LINKAGES.contains(&dotted.text)
            && !matches!(dotted.text, ".entry" | ".func" | ".file" | ".section")
        {
            self.next += 1;
            let mut arguments = Vec::new();
            while let Some(text) = self.take(Kind::Number).or_else(|| self.take(Kind::Quoted)) {
                arguments.push(text.to_owned());
                self.eat(",");
            }
            if dotted.text == ".pragma" {
                self.expect(";")?;
            }
            directives.push(Directive {
                name: dotted.text[1..].to_owned(),
                arguments,
            });
        }
        Ok(Function {
            name,
            line,
            is_entry,
            returns,
            parameters,
            directives,
            body: None,
        })
    }

    /// A list in parentheses, if one comes next.
    fn parameters(&mut self) -> Result<Vec<Variable>, Error> {
        let mut parameters = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                if !parameters.is_empty() {
                    self.expect(",")?;
                }
                let kind = self.variable_kind()?;
                parameters.push(self.declarator(kind)?);
            }
        }
        Ok(parameters)
    }
}

//! Declarations of registers, variables and parameters.

use super::cursor::Cursor;
use super::lexer::Dialect;
use super::operand::Role;
use crate::Error;
use crate::ast::{Operand, Variable};

const SPACES: [&str; 6] = [".reg", ".param", ".local", ".shared", ".global", ".const"];
pub const LINKAGES: [&str; 4] = [".visible", ".extern", ".weak", ".common"];
const UNSIZED_TYPES: [&str; 4] = ["pred", "texref", "samplerref", "surfref"];

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Module,
    Body,
    Signature,
    /// A `.callprototype`, whose parameters are all called `_`.
    Prototype,
}

impl Cursor<'_> {
    pub fn starts_declaration(&self) -> bool {
        let linkage = usize::from(LINKAGES.contains(&self.ahead(0)));
        SPACES.contains(&self.ahead(linkage))
    }

    /// `.reg .u32 a, b;`
    pub fn declarations(&mut self, home: Home) -> Result<Vec<Variable>, Error> {
        let kind = self.variable_kind(home)?;
        let variables = self.commas(|cursor| cursor.declarator(kind.clone(), home))?;
        self.expect(";")?;
        Ok(variables)
    }

    /// A list in parentheses, if one comes next.
    pub fn parameters(&mut self, home: Home) -> Result<Vec<Variable>, Error> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let parameters = self.commas(|cursor| {
            let kind = cursor.variable_kind(home)?;
            cursor.declarator(kind, home)
        })?;
        self.expect(")")?;
        Ok(parameters)
    }

    /// `.attribute(.managed)` or `.attribute(.unified(1, 2))`, if one comes next.
    pub fn attribute(&mut self) -> Result<bool, Error> {
        if !self.eat(".attribute") {
            return Ok(false);
        }
        self.expect("(")?;
        self.commas(|cursor| {
            if cursor.eat(".managed") {
                return Ok(());
            }
            cursor.expect(".unified")?;
            cursor.expect("(")?;
            cursor.commas(Self::integer::<u64>)?;
            cursor.expect(")")
        })?;
        self.expect(")")?;
        Ok(true)
    }

    fn alignment(&mut self) -> Result<Option<u64>, Error> {
        if !self.eat(".align") {
            return Ok(None);
        }
        match self.integer::<u64>()? {
            bytes if bytes.is_power_of_two() => Ok(Some(bytes)),
            _ => Err(self.refuse_last("an alignment must be a power of two")),
        }
    }

    /// The dotted words before a variable's name.
    fn variable_kind(&mut self, home: Home) -> Result<Variable, Error> {
        let mut variable = Variable {
            line: self.line(),
            ..Variable::default()
        };
        // A template may stand outside any function.
        if home == Home::Module || self.dialect == Dialect::Template {
            let linkage = self.one_of(&LINKAGES);
            variable.attributes.extend(linkage.map(str::to_owned));
        }
        let spaces = match home {
            Home::Module => &SPACES[3..],
            Home::Body => &SPACES[..],
            Home::Signature | Home::Prototype => &SPACES[..2],
        };
        let space = self.one_of(spaces);
        variable.space = space
            .ok_or_else(|| self.expected(&format!("one of `{}`", spaces.join(" "))))?
            .into();
        self.attribute()?;
        variable.align = self.alignment()?;
        self.attribute()?;
        variable.vector = self
            .one_of(&[".v2", ".v4"])
            .and_then(|word| word[1..].parse().ok());
        variable.ty = self.ahead(0).strip_prefix('.').unwrap_or_default().into();
        if variable.element_size().is_none() && !UNSIZED_TYPES.contains(&&*variable.ty) {
            return Err(self.expected("a type such as `.u32`"));
        }
        self.next += 1;
        if matches!(home, Home::Signature | Home::Prototype) {
            // These describe what the parameter points to.
            if self.eat(".ptr") {
                variable.attributes.push("ptr".into());
                let space = self.one_of(&SPACES[2..]);
                variable.attributes.extend(space.map(str::to_owned));
            }
            self.alignment()?;
        }
        Ok(variable)
    }

    /// A variable's name and what follows it.
    fn declarator(&mut self, mut variable: Variable, home: Home) -> Result<Variable, Error> {
        variable.name = match home == Home::Prototype && self.eat("_") {
            true => "_".into(),
            false => self.new_name("a name")?,
        };
        if variable.space == "reg" {
            if home == Home::Body && self.eat("<") {
                variable.count = Some(self.integer()?);
                self.expect(">")?;
            }
            return Ok(variable);
        }
        while self.eat("[") {
            let is_open = variable.dimensions.is_empty() && self.ahead(0) == "]";
            let length = (!is_open).then(|| self.integer());
            variable.dimensions.push(length.transpose()?);
            self.expect("]")?;
        }
        if matches!(&*variable.space, "global" | "const") && self.eat("=") {
            let tokens = self.until(&[","])?;
            let value = self.operand(&self.tokens[tokens], Role::Initializer)?;
            let mut shape = variable.dimensions.clone();
            shape.extend(variable.vector.map(|count| Some(count.into())));
            if variable.element_size().is_some() && !fits(&value, &shape, variable.vector.is_none())
            {
                let message = format!(
                    "the initialiser of `{:.60}` does not have its shape: only the last list may be short",
                    variable.name
                );
                return Err(Error::new(variable.line, message));
            }
            variable.initializer = Some(value);
        }
        Ok(variable)
    }
}

/// The manual pads a short list with zeros, while ptxas moves the next list up.
fn fits(value: &Operand, shape: &[Option<u64>], may_be_short: bool) -> bool {
    match (value, shape) {
        (Operand::Vector(items), [length, inner @ ..]) => {
            let (count, length) = (items.len() as u64, length.unwrap_or(items.len() as u64));
            let mut items = items.iter().rev().enumerate();
            (count == length || count < length && may_be_short)
                && items.all(|(from_end, item)| fits(item, inner, may_be_short && from_end == 0))
        }
        (Operand::Vector(_), []) => false,
        _ => shape.is_empty(),
    }
}

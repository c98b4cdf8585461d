//! PTX text to its syntax tree.
//!
//! A proof is only as good as this reading, so nothing is skipped on a guess. Each form that is
//! accepted means what it means to ptxas, and any other is refused. `docs/emulator.md` states the
//! subset.

mod body;
mod constant;
mod cursor;
mod declaration;
mod lexer;
mod names;
mod operand;

use self::cursor::Cursor;
use self::declaration::{Home, LINKAGES};
use self::lexer::{Dialect, Kind};
use self::names::Names;
use crate::Error;
use crate::ast::{Directive, Function, Module, Statement};

/// The longest text that is read.
pub const MAX_BYTES: usize = 256 << 20;

/// How deep scopes, and brackets in an operand, may be nested.
pub const MAX_NESTING: usize = 256;

const TARGET_OPTIONS: [&str; 4] = [
    "debug",
    "texmode_unified",
    "texmode_independent",
    "map_f64_to_f32",
];

/// What may follow a function's parameters, and the most numbers that each takes.
const FUNCTION_DIRECTIVES: [(&str, usize); 12] = [
    (".maxntid", 3),
    (".reqntid", 3),
    (".reqnctapercluster", 3),
    (".minnctapersm", 1),
    (".maxnctapersm", 1),
    (".maxnreg", 1),
    (".maxclusterrank", 1),
    (".abi_preserve", 1),
    (".abi_preserve_control", 1),
    (".noreturn", 0),
    (".explicitcluster", 0),
    (".blocksareclusters", 0),
];

/// Reads a module.
pub fn parse(text: &str) -> Result<Module, Error> {
    let mut cursor = Cursor::new(text, Dialect::Module)?;
    let (mut module, mut names) = (Module::default(), Names::default());
    cursor.preamble(&mut module)?;
    loop {
        cursor.keep_comments(&mut module);
        if cursor.peek().is_none() {
            return Ok(module);
        }
        cursor.item(&mut module, &mut names)?;
    }
}

/// Reads a bare list of statements, such as an asm template, whose braces need not balance.
/// `%0` is a name like any other, and `%%` stands for `%`. Its names are not checked, and an
/// operand of no known form is an [`Operand::Other`](crate::ast::Operand::Other).
pub fn parse_statements(text: &str) -> Result<Vec<Statement>, Error> {
    Cursor::new(text, Dialect::Template)?.statements()
}

impl Cursor<'_> {
    fn keep_comments(&mut self, module: &mut Module) {
        while let Some((token, text)) = self.comment() {
            module.comments.push((token.line, text));
        }
    }

    fn preamble(&mut self, module: &mut Module) -> Result<(), Error> {
        if self.eat(".version") {
            let version = self.peek().and_then(|number| {
                let gap = &self.source[self.tokens[self.next - 1].end()..number.start];
                let (major, minor) = number.text.split_once('.')?;
                let version = major.parse().ok().zip(minor.parse().ok());
                version.filter(|_| gap.trim_matches([' ', '\t']).is_empty())
            });
            let wanted = "a version such as 7.0, directly after `.version`";
            module.version = Some(version.ok_or_else(|| self.expected(wanted))?);
            self.next += 1;
        }
        if self.eat(".target") {
            if !matches!(self.ahead(0).split_once('_'), Some(("sm" | "compute", _))) {
                return Err(self.expected("a target such as sm_90"));
            }
            module.target = vec![self.word("a target")?];
            while self.eat(",") {
                if !TARGET_OPTIONS.contains(&self.ahead(0)) {
                    return Err(self.expected("an option such as `debug`"));
                }
                module.target.push(self.word("an option")?);
            }
        }
        if self.eat(".address_size") {
            module.address_size = Some(self.integer()?);
        }
        Ok(())
    }

    fn item(&mut self, module: &mut Module, names: &mut Names) -> Result<(), Error> {
        if self.starts_declaration() {
            for variable in self.declarations(Home::Module)? {
                names.variable(&variable)?;
                module.variables.push(variable);
            }
        } else if self.starts_function() {
            let is_extern = self.ahead(0) == ".extern";
            let mut function = self.header()?;
            self.keep_comments(module);
            if !is_extern && self.eat("{") {
                function.body = Some(self.statements()?);
            } else {
                self.expect(";")?;
            }
            names.function(&function)?;
            module.functions.push(function);
        } else if self.eat(".file") {
            module.files.push(self.file()?);
        } else if self.eat(".section") {
            self.debug_section()?;
        } else if (self.ahead(1), self.ahead(2)) == (":", ".section") {
            // rustc ends a debug section with a label outside its braces.
            self.new_name("a label")?;
            self.next += 1;
        } else if self.eat(".alias") {
            self.word("the alias")?;
            self.expect(",")?;
            self.word("a function")?;
            self.expect(";")?;
        } else if self.ahead(0) == ".pragma" {
            self.directive()?;
        } else if self
            .one_of(&[".version", ".target", ".address_size"])
            .is_some()
        {
            return Err(self.refuse_last(
                "`.version`, `.target` and `.address_size` must come first, once, and in that order",
            ));
        } else {
            return Err(self.expected("a directive of a module, such as `.version` or `.entry`"));
        }
        Ok(())
    }

    /// The index and path of a `.file`. LLVM may write the folder and the name apart.
    fn file(&mut self) -> Result<(u32, String), Error> {
        let index = self.integer()?;
        let mut path = self.string()?.replace("\\\\", "\\");
        if self.ahead(0).starts_with('"') {
            let name = self.string()?.replace("\\\\", "\\");
            let is_whole = path.is_empty() || name.starts_with('/');
            path = if is_whole { name } else { path + "/" + &name };
        }
        // Its time and its size.
        for _ in 0..2 {
            if self.eat(",") {
                self.integer::<u64>()?;
            }
        }
        Ok((index, path))
    }

    /// Labels, and lists of numbers and addresses, none of which can change the code.
    fn debug_section(&mut self) -> Result<(), Error> {
        if !self.ahead(0).starts_with(".debug_") {
            return Err(self.expected("a section of debug information, such as `.debug_str`"));
        }
        self.next += 1;
        self.expect("{")?;
        let kinds = [Kind::Number, Kind::Word, Kind::Dotted];
        while !self.eat("}") {
            let value = kinds.into_iter().find_map(|kind| self.take(kind));
            value
                .or_else(|| self.one_of(&[",", "+", "-", ":"]))
                .ok_or_else(|| self.expected("a label, or data such as `.b8 1`"))?;
        }
        Ok(())
    }

    fn starts_function(&self) -> bool {
        let linkage = usize::from(LINKAGES[..3].contains(&self.ahead(0)));
        matches!(self.ahead(linkage), ".entry" | ".func")
    }

    fn header(&mut self) -> Result<Function, Error> {
        self.one_of(&LINKAGES);
        let (line, is_entry) = (self.line(), self.ahead(0) == ".entry");
        self.next += 1;
        self.attribute()?;
        Ok(Function {
            line,
            is_entry,
            returns: self.parameters(Home::Signature)?,
            name: self.new_name("the function's name")?,
            parameters: self.parameters(Home::Signature)?,
            directives: self.function_directives()?,
            body: None,
        })
    }

    /// Their numbers come out in decimal.
    fn function_directives(&mut self) -> Result<Vec<Directive>, Error> {
        let (mut directives, mut seen) = (Vec::new(), Vec::new());
        while self.ahead(0).starts_with('.') {
            if self.ahead(0) == ".pragma" {
                directives.push(self.directive()?);
                continue;
            }
            let mut known = FUNCTION_DIRECTIVES.into_iter();
            let (name, most) = known
                .find(|known| self.eat(known.0))
                .ok_or_else(|| self.expected("`{`, `;` or a directive such as `.maxntid`"))?;
            if seen.contains(&name) {
                return Err(self.refuse_last(format!("`{name}` is given twice")));
            }
            seen.push(name);
            let mut arguments = Vec::new();
            while arguments.len() < most && (arguments.is_empty() || self.eat(",")) {
                arguments.push(self.integer::<u32>()?.to_string());
            }
            let name = name[1..].to_owned();
            directives.push(Directive { name, arguments });
        }
        Ok(directives)
    }
}

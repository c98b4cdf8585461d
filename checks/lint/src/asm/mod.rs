//! One asm statement, of CUDA C++ or of Rust.

mod operands;
mod references;
mod template;

use std::ops::Range;

use carry_chain_ptx::ast::{self, StatementKind};
pub use template::Template;

use crate::finding::Site;
use crate::graph::{Builder, Context, Step};
use crate::{Finding, Language, Level, Rule, instruction};

/// Which inputs the compiler may put in an output's register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Sharing {
    #[default]
    None,
    /// `"+r"`: in practice, only one that is bound to the same expression.
    SameExpression,
    /// `inlateout`: one that holds the same value.
    SameValue,
    /// `"=r"` and `lateout`.
    Any,
}

#[derive(Clone, Default)]
pub struct Operand {
    pub name: Option<String>,
    /// The kind of register, or `None` for a constant or a symbol.
    pub class: Option<String>,
    /// The expression that it starts with.
    pub input: Option<String>,
    /// The expression that receives it, which is `_` for scratch.
    pub output: Option<String>,
    pub sharing: Sharing,
    /// It is both, but its expression has no value yet.
    pub is_unset: bool,
    /// The output whose register this input is, by a constraint such as `"0"`.
    pub tied_to: Option<usize>,
    pub site: Site,
}

pub struct Statement {
    pub language: Language,
    /// Or else the piece of it that is not a literal.
    pub template: Result<Template, Site>,
    pub operands: Vec<Operand>,
    pub is_volatile: bool,
    /// Whether its operands, or the place where it stands, show that it is for the GPU.
    pub is_for_gpu: bool,
    pub site: Site,
}

/// A statement whose template has been read.
struct Parsed<'a> {
    statement: &'a Statement,
    /// With every operand written as `%N`.
    template: Template,
    body: Vec<ast::Statement>,
}

impl Statement {
    /// Checks the statement by itself, and lays it down in its function.
    pub fn lower(&self, builder: &mut Builder, findings: &mut Vec<Finding>) {
        let template = match &self.template {
            Ok(template) if self.is_for_gpu || looks_like_ptx(&template.text) => template,
            Ok(_) => return,
            Err(site) => {
                let site = Site {
                    statement: self.site.statement,
                    ..site.clone()
                };
                findings.push(Finding::new(
                    Rule::NotAnalysed,
                    Level::Warning,
                    &site,
                    "this part of the template is not a string that can be read here",
                ));
                builder.mark(Step::Unknown);
                return;
            }
        };
        let template = references::resolve(self, template, findings);
        let body = match carry_chain_ptx::parse_statements(&template.text) {
            Ok(body) => body,
            Err(error) => {
                let message = format!("the template is not valid PTX: {}", error.message);
                let mut finding = Finding::not_analysed(&self.site, message);
                if instruction::mentions_flag(&template.text) {
                    builder.mark(Step::Unknown);
                } else {
                    finding.level = Level::Warning;
                }
                return findings.push(finding);
            }
        };
        let parsed = Parsed {
            statement: self,
            template,
            body,
        };
        parsed.check_scopes(&mut builder.asm_depth, findings);
        operands::check(&parsed, findings);

        builder.mark(Step::Boundary);
        let registers = || (0..).map(|number| format!("%{number}")).zip(&self.operands);
        let own = builder.names_for_statement();
        for (register, operand) in registers() {
            operand
                .input
                .iter()
                .for_each(|input| builder.assign(own(&register), input.clone()));
        }
        builder.instructions(&parsed.body, &parsed, &own);
        for (register, operand) in registers() {
            operand
                .output
                .iter()
                .for_each(|output| builder.assign(output.clone(), own(&register)));
        }
        builder.mark(Step::Boundary);
    }

    fn site_in(&self, template: &Template, bytes: Range<usize>) -> Site {
        Site {
            frames: template.frames(bytes),
            ..self.site.clone()
        }
    }
}

/// Whether a template has PTX's types, or only its braces. Other processors have `asm` too.
pub fn looks_like_ptx(text: &str) -> bool {
    let is_type = |word: &str| {
        let width = word.strip_prefix(['b', 'u', 's', 'f']).unwrap_or_default();
        word.starts_with("pred")
            || ["16", "32", "64"]
                .iter()
                .any(|bits| width.starts_with(bits))
    };
    let is_punctuation = |c: char| c.is_whitespace() || "{};".contains(c);
    text.split('.').skip(1).any(is_type)
        || text.contains("bra ")
        || text.chars().all(is_punctuation)
}

impl Parsed<'_> {
    /// `depth` counts the braces that are open, since a scope may span statements.
    fn check_scopes(&self, depth: &mut usize, findings: &mut Vec<Finding>) {
        for (index, statement) in self.body.iter().enumerate() {
            let what = match &statement.kind {
                StatementKind::Open => {
                    *depth += 1;
                    continue;
                }
                StatementKind::Close => {
                    *depth = depth.saturating_sub(1);
                    continue;
                }
                StatementKind::Declaration(variable) if variable.space == "reg" => &variable.name,
                StatementKind::Label(name) => name,
                _ => continue,
            };
            if *depth == 0 && !what.contains(references::UNIQUE) {
                let message = format!("`{what:.60}` is declared outside braces");
                findings.push(Finding::new(
                    Rule::UnscopedName,
                    Level::Warning,
                    &self.site(index),
                    message,
                ));
            }
        }
    }
}

impl Context for Parsed<'_> {
    fn site(&self, index: usize) -> Site {
        self.statement
            .site_in(&self.template, self.body[index].span.clone())
    }

    fn is_volatile(&self) -> bool {
        self.statement.is_volatile
    }

    fn is_hand_written(&self, _: usize) -> bool {
        true
    }
}

//! Gathers the functions of each preprocessed unit into one program.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::outline::{self, Definition, Outline, Scope};
use super::preprocess::Unit;
use super::token::{self, Kind, Token};
use super::{body, statement};
use crate::graph::{Class, Function, Linkage, Program};
use crate::{Finding, Level, Rule};

pub struct Checker {
    parser: tree_sitter::Parser,
    /// What each definition has become, by a hash of its text. Most units differ in few of them.
    lowered: HashMap<u64, Vec<Rc<Function>>>,
    pub program: Program,
    pub findings: Vec<Finding>,
}

impl Checker {
    pub fn new() -> Self {
        let mut parser = tree_sitter::Parser::new();
        let language = tree_sitter_cuda::LANGUAGE.into();
        parser
            .set_language(&language)
            .expect("the grammar suits this tree-sitter");
        let (lowered, program, findings) = Default::default();
        Self {
            parser,
            lowered,
            program,
            findings,
        }
    }

    pub fn unit(&mut self, unit: &Unit) -> Result<(), Box<Finding>> {
        outline::check_brackets(&unit.tokens)?;
        let mut outline = Outline::default();
        let rest = outline.add(&unit.tokens, Scope::default());
        // A file may end in a macro from a header that is not here, such as `END_NAMESPACE`.
        let is_macro = |last: &Token| {
            last.is(")") || (last.kind == Kind::Word && !last.text.contains(char::is_lowercase))
        };
        if rest.iter().any(Token::is_asm) || rest.last().is_some_and(|last| !is_macro(last)) {
            return Err(Finding::not_analysed(
                &rest[0].site(),
                "this is not C++, or it lacks its `;`",
            )
            .into());
        }
        self.add(outline, true);

        for (name, tokens) in &unit.unused_macros {
            let has_statement =
                |tokens: &[Token], index| statement::opening(tokens, index).is_some();
            if !(0..tokens.len()).any(|index| has_statement(tokens, index)) {
                continue;
            }
            let (before, mut outline) = (self.findings.len(), Outline::default());
            let is_statement = token::outermost(tokens).any(|index| {
                has_statement(tokens, index)
                    || matches!(&*tokens[index].text, "do" | "for" | "if" | "while")
            });
            match outline::check_brackets(tokens) {
                Err(refusal) => self.findings.push(*refusal),
                Ok(()) if is_statement || token::nesting(&tokens[0]) > 0 => outline
                    .definitions
                    .push(Definition::anonymous(name, tokens)),
                Ok(()) => drop(outline.add(tokens, Scope::default())),
            }
            self.add(outline, false);
            for finding in self.findings[before..]
                .iter_mut()
                .filter(|finding| finding.rule == Rule::NotAnalysed)
            {
                finding.level = Level::Note;
                finding.message += &format!("; `{}` is checked where it is used", name.text);
            }
        }
        Ok(())
    }

    /// A macro that is not used need not parse, since its arguments may be anything.
    fn add(
        &mut self,
        Outline {
            mut definitions,
            classes,
        }: Outline,
        must_parse: bool,
    ) {
        merge_prototypes(&mut definitions);
        let mut matters = matters(&definitions);
        // A class that makes chains may keep count of them in its other methods.
        let mattering = definitions.iter().zip(&matters).filter(|pair| *pair.1);
        let scopes = HashSet::<&str>::from_iter(mattering.map(|pair| &*pair.0.function.scope));
        for (definition, matters) in definitions.iter().zip(&mut matters) {
            let scope = &*definition.function.scope;
            let has_counter =
                |class: &Class| class.fields.iter().any(|field| !field.ty.may_be_class());
            *matters |= definition.body.is_some()
                && scopes.contains(scope)
                && classes.get(scope).is_some_and(has_counter);
        }
        let (classes, mut unit) = (Rc::new(classes), Vec::new());
        for (mut definition, matters) in definitions.into_iter().zip(matters) {
            let (function, mut hasher) = (&mut definition.function, DefaultHasher::new());
            (
                &function.name,
                &function.site.frames,
                function.linkage as u8,
                definition.is_for_gpu,
                matters,
            )
                .hash(&mut hasher);
            for token in definition.body.filter(|_| matters).unwrap_or_default() {
                let is_class = token.kind == Kind::Word && classes.contains_key(&*token.text);
                (&token.text, token.place, is_class).hash(&mut hasher);
            }
            function.classes = classes.clone();
            // A member that is defined outside its class repeats the parameters of that.
            let inherited = classes
                .get(&function.scope)
                .map_or(&[][..], |class| &class.templates);
            function
                .templates
                .retain(|own| inherited.iter().all(|it| it.name != own.name));
            let lowered = self.lowered.entry(hasher.finish()).or_insert_with(|| {
                let mut functions = Vec::new();
                match matters {
                    true => body::lower(
                        definition,
                        &mut self.parser,
                        &mut functions,
                        &mut self.findings,
                    ),
                    false => functions.push(definition.function),
                }
                functions
                    .iter_mut()
                    .filter(|_| !must_parse)
                    .for_each(|it| it.unparsed = None);
                functions.into_iter().map(Rc::new).collect()
            });
            for function in lowered {
                hasher.write_u8(0);
                unit.push((hasher.finish(), function.clone()));
            }
        }
        self.program.add(&unit);
    }
}

/// Gives a definition what its prototypes say of inlining. One that has no definition is a real call.
fn merge_prototypes(definitions: &mut Vec<Definition>) {
    let names = definitions
        .iter()
        .filter(|it| it.body.is_some())
        .map(|it| it.function.name.clone());
    let (defined, mut declared): (HashSet<_>, _) = (names.collect(), HashMap::new());
    definitions.retain_mut(|Definition { function, body, .. }| {
        if body.is_none() && function.linkage != Linkage::Ordinary {
            declared.insert(function.name.clone(), function.linkage);
        } else if body.is_none() {
            function.linkage = Linkage::Outlined;
        }
        body.is_some() || !defined.contains(&function.name)
    });
    for function in definitions
        .iter_mut()
        .map(|it| &mut it.function)
        .filter(|it| it.linkage == Linkage::Ordinary)
    {
        function.linkage = declared.get(&function.name).copied().unwrap_or_default();
    }
}

/// For each function, whether it has asm in it or names one that matters.
fn matters(definitions: &[Definition]) -> Vec<bool> {
    let mut mentioned_by: HashMap<&str, Vec<usize>> = definitions
        .iter()
        .map(|it| (&*it.function.name, Vec::new()))
        .collect();
    let mut waiting = Vec::new();
    for (index, definition) in definitions.iter().enumerate() {
        for token in definition
            .body
            .unwrap_or_default()
            .iter()
            .filter(|token| token.kind == Kind::Word)
        {
            waiting.extend(token.is_asm().then_some(index));
            mentioned_by
                .get_mut(&*token.text)
                .into_iter()
                .for_each(|users| users.push(index));
        }
    }
    let mut matters = vec![false; definitions.len()];
    while let Some(index) = waiting.pop() {
        matters[index] = true;
        waiting.extend(
            mentioned_by
                .remove(&*definitions[index].function.name)
                .unwrap_or_default(),
        );
    }
    matters
}

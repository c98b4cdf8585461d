//! CUDA C++: preprocessed here, cut into functions, and parsed by tree-sitter.

mod body;
mod condition;
mod macros;
mod outline;
mod prepare;
mod preprocess;
mod statement;
mod token;

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use self::outline::Definition;
use self::preprocess::{Preprocessor, Unit};
use self::token::{Kind, Token};
use crate::graph::Linkage;
use crate::{Finding, Level, Rule, Sources};

pub fn check(sources: &mut Sources, file: usize) -> Result<Vec<Finding>, Box<Finding>> {
    let mut parser = tree_sitter::Parser::new();
    parser
        .set_language(&tree_sitter_cuda::LANGUAGE.into())
        .expect("the grammar suits this tree-sitter");
    let mut checker = Checker {
        parser,
        seen: HashSet::new(),
        findings: Vec::new(),
    };
    let mut preprocessor = Preprocessor::new(file);
    let mut is_first = true;
    while let Some(unit) = preprocessor.next(sources) {
        match unit.and_then(|unit| checker.unit(&unit)) {
            Ok(()) => {}
            Err(refusal) if is_first => return Err(refusal),
            Err(mut refusal) => {
                refusal.message += ", when another branch of `#if` is taken";
                checker.findings.push(*refusal);
            }
        }
        is_first = false;
    }
    let unreached = |place: crate::Place| {
        Finding::not_analysed(
            &place.into(),
            "found no macros to define that lead into this branch",
        )
    };
    checker
        .findings
        .extend(preprocessor.unreached().map(unreached));
    Ok(checker.findings)
}

struct Checker {
    parser: tree_sitter::Parser,
    /// A hash of each program that has been checked. Most settings change nothing that matters.
    seen: HashSet<u64>,
    findings: Vec<Finding>,
}

impl Checker {
    fn unit(&mut self, unit: &Unit) -> Result<(), Box<Finding>> {
        outline::check_brackets(&unit.tokens)?;
        let mut definitions = Vec::new();
        let rest = outline::functions(&unit.tokens, "", &mut definitions);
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
        self.program(definitions);

        for (name, tokens) in &unit.unused_macros {
            let has_statement =
                |tokens: &[Token], index| statement::opening(tokens, index).is_some();
            if !(0..tokens.len()).any(|index| has_statement(tokens, index)) {
                continue;
            }
            let (before, mut definitions) = (self.findings.len(), Vec::new());
            let is_statement = token::outermost(tokens).any(|index| {
                has_statement(tokens, index)
                    || matches!(&*tokens[index].text, "do" | "for" | "if" | "while")
            });
            match outline::check_brackets(tokens) {
                Err(refusal) => self.findings.push(*refusal),
                Ok(()) if is_statement || token::nesting(&tokens[0]) > 0 => {
                    definitions.push(Definition::anonymous(name, tokens))
                }
                Ok(()) => drop(outline::functions(tokens, "", &mut definitions)),
            }
            self.program(definitions);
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

    fn program(&mut self, mut definitions: Vec<Definition>) {
        merge_prototypes(&mut definitions);
        let matters = matters(&definitions);
        let mut hasher = DefaultHasher::new();
        for (definition, _) in definitions.iter().zip(&matters).filter(|pair| *pair.1) {
            (definition.function.linkage as u8).hash(&mut hasher);
            let body = definition.body.unwrap_or_default();
            body.iter()
                .for_each(|token| (&token.text, token.place).hash(&mut hasher));
        }
        if !self.seen.insert(hasher.finish()) {
            return;
        }
        let mut functions = Vec::new();
        for (definition, matters) in definitions.into_iter().zip(matters) {
            match matters {
                true => body::lower(
                    definition,
                    &mut self.parser,
                    &mut functions,
                    &mut self.findings,
                ),
                false => functions.push(definition.function),
            }
        }
        crate::analyse(functions, &mut self.findings);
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

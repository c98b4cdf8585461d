//! Runs the preprocessor under some settings, and notes what other settings would have changed.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::condition::{Condition, Settings};
use super::includes::Includes;
use super::items::{self, Branch, Item};
use super::macros::{Macro, Macros};
use super::token::{Kind, Token};
use crate::{Finding, Place, Sources, expression};

/// Stands for `#pragma unroll 1`.
pub const ROLLED: &str = "__carry_chain_rolled";

/// One run's result.
#[derive(Default)]
pub struct Unit {
    pub tokens: Vec<Token>,
    /// The macros that nothing uses, expanded with holes for their arguments.
    pub unused_macros: Vec<(Token, Vec<Token>)>,
    /// The files that it has read.
    pub included: HashSet<usize>,
    /// Whether it met an `#error`, so that nobody compiles with its settings.
    pub is_forbidden: bool,
    /// The `#include`s whose file was not found, though it is not the system's.
    pub unfound: Vec<Token>,
    /// Every word that it has met, be it a macro or not.
    pub words: HashSet<Rc<str>>,
    pub taken: Vec<Place>,
    pub skipped: Vec<Skipped>,
    /// Unset macros that it pasted into a name, each with a value that would make it a known name.
    pub pasted_choices: BTreeSet<(Rc<str>, i64)>,
}

/// A branch that a run did not take.
pub struct Skipped {
    pub place: Place,
    /// The conditions that lead to it, with their outcomes.
    pub way: Vec<(Condition, bool)>,
    pub has_own_asm: bool,
    pub contents: Rc<Contents>,
}

/// What a branch may bring, with all that it includes.
#[derive(Default)]
pub struct Contents {
    pub has_asm: bool,
    /// The macros that it defines or undefines.
    pub defines: HashSet<Rc<str>>,
}

pub struct Preprocessor {
    includes: Includes,
    /// The file of the definitions that come before every other.
    prelude: usize,
    items: HashMap<usize, Rc<[Item]>>,
    contents: HashMap<Place, Rc<Contents>>,
}

/// The state of one run.
struct Run<'a> {
    sources: &'a mut Sources,
    macros: Macros,
    /// The macros that the source asked after before it defined them.
    defaults: HashSet<Rc<str>>,
    /// The conditions that lead to here, with their outcomes.
    way: Vec<(Condition, bool)>,
    unexpanded: Vec<Token>,
    unit: Unit,
}

impl Preprocessor {
    pub fn new(includes: Includes, prelude: usize) -> Self {
        Self {
            includes,
            prelude,
            items: HashMap::new(),
            contents: HashMap::new(),
        }
    }

    pub fn run(
        &mut self,
        file: usize,
        settings: &Settings,
        sources: &mut Sources,
    ) -> Result<Unit, Box<Finding>> {
        let mut run = Run {
            sources,
            macros: Macros::under(settings.clone()),
            defaults: HashSet::new(),
            way: Vec::new(),
            unexpanded: Vec::new(),
            unit: Unit::default(),
        };
        self.include(self.prelude, &mut run)?;
        self.include(file, &mut run)?;
        run.finish()
    }

    fn items(&mut self, file: usize, sources: &Sources) -> Result<Rc<[Item]>, Box<Finding>> {
        if let Entry::Vacant(entry) = self.items.entry(file) {
            let text = sources.text(file).map_or("", |text| text);
            entry.insert(items::read(text, file)?.into());
        }
        Ok(self.items[&file].clone())
    }

    fn include(&mut self, file: usize, run: &mut Run) -> Result<(), Box<Finding>> {
        if !run.unit.included.insert(file) {
            return Ok(());
        }
        let items = self.items(file, run.sources)?;
        self.read(&items, run)
    }

    /// The file that `#include` means, if `name` follows it.
    fn header(&mut self, name: &[Token], from: usize, sources: &mut Sources) -> Option<usize> {
        let spelling = String::from_iter(name.iter().map(|token| &*token.text));
        self.includes.find(sources, from, &spelling)
    }

    fn read(&mut self, items: &[Item], run: &mut Run) -> Result<(), Box<Finding>> {
        for item in items {
            match item {
                Item::Text(tokens) => run.unexpanded.extend_from_slice(tokens),
                Item::Choice(branches) => {
                    let depth = run.way.len();
                    if let Some(branch) = self.choose(branches, run)? {
                        self.read(&branch.items, run)?;
                    }
                    run.way.truncate(depth);
                }
                Item::Directive(tokens) => match (&*tokens[0].text, &tokens[1..]) {
                    ("define", rest @ [name, ..]) => run.define(name, Macro::new(rest))?,
                    ("undef", [name, ..]) => run.define(name, None)?,
                    ("include", rest @ [first, ..]) => {
                        let name = run.macros.expand(
                            rest.iter()
                                .filter(|_| first.kind == Kind::Word)
                                .cloned()
                                .collect(),
                        )?;
                        let name = if name.is_empty() { rest } else { &name };
                        match self.header(name, first.place.file, run.sources) {
                            Some(header) => self.include(header, run)?,
                            None if name[0].is("<") => {}
                            None => run.unit.unfound.push(name[0].clone()),
                        }
                    }
                    ("error", _) => run.unit.is_forbidden = true,
                    ("pragma", words) if forbids_unrolling(&expression::spell(words)) => {
                        run.unexpanded.push(tokens[0].respelled(Kind::Word, ROLLED));
                    }
                    _ => {}
                },
            }
        }
        Ok(())
    }

    /// The branch that this run takes.
    fn choose<'a>(
        &mut self,
        branches: &'a [Branch],
        run: &mut Run,
    ) -> Result<Option<&'a Branch>, Box<Finding>> {
        let mut taken = None;
        for branch in branches {
            let settled = Condition::new(&branch.condition, &mut run.macros, |_| false)?;
            let open = Condition::new(&branch.condition, &mut run.macros, |name| {
                run.defaults.contains(name)
            })?;
            run.defaults
                .extend(settled.names().into_iter().map(Rc::from));
            run.way.push((open, true));
            if taken.is_none() && settled.holds(&run.macros.settings) {
                taken = Some((branch, run.way.len()));
                run.unit.taken.push(branch.place);
            } else {
                run.unit.skipped.push(Skipped {
                    place: branch.place,
                    way: run.way.clone(),
                    has_own_asm: branch.has_asm,
                    contents: self.contents(branch, run.sources),
                });
            }
            run.way.last_mut().expect("it was just pushed").1 = false;
        }
        Ok(taken.map(|(branch, depth)| {
            run.way.truncate(depth);
            run.way[depth - 1].1 = true;
            branch
        }))
    }

    fn contents(&mut self, branch: &Branch, sources: &mut Sources) -> Rc<Contents> {
        if !self.contents.contains_key(&branch.place) {
            let mut contents = Contents::default();
            self.gather(&branch.items, &mut contents, &mut HashSet::new(), sources);
            self.contents.insert(branch.place, Rc::new(contents));
        }
        self.contents[&branch.place].clone()
    }

    /// Adds what `items` may bring, under any settings. The files in `seen` have been added already.
    fn gather(
        &mut self,
        items: &[Item],
        contents: &mut Contents,
        seen: &mut HashSet<usize>,
        sources: &mut Sources,
    ) {
        for item in items {
            let tokens = match item {
                Item::Text(tokens) | Item::Directive(tokens) => tokens,
                Item::Choice(branches) => {
                    for branch in branches {
                        self.gather(&branch.items, contents, seen, sources);
                    }
                    continue;
                }
            };
            contents.has_asm |= tokens.iter().any(Token::is_asm);
            let (Item::Directive(_), [directive, rest @ ..]) = (item, &tokens[..]) else {
                continue;
            };
            if directive.is("define") || directive.is("undef") {
                contents
                    .defines
                    .extend(rest.first().map(|name| name.text.clone()));
            } else if directive.is("include")
                && let Some(header) = self.header(rest, directive.place.file, sources)
                && seen.insert(header)
                && let Ok(items) = self.items(header, sources)
            {
                self.gather(&items, contents, seen, sources);
            }
        }
    }
}

impl Run<'_> {
    fn expand(&mut self) -> Result<(), Box<Finding>> {
        let tokens = self.macros.expand(std::mem::take(&mut self.unexpanded))?;
        self.unit.tokens.extend(tokens);
        Ok(())
    }

    fn define(&mut self, name: &Token, definition: Option<Macro>) -> Result<(), Box<Finding>> {
        self.expand()?;
        if let Some(old) = self.macros.defined.remove(&name.text) {
            self.keep_if_unused(&old)?;
        }
        self.macros
            .defined
            .extend(definition.map(|it| (name.text.clone(), Rc::new(it))));
        Ok(())
    }

    fn keep_if_unused(&mut self, definition: &Macro) -> Result<(), Box<Finding>> {
        let is_statement = definition.body.iter().any(|token| token.is("("));
        if is_statement && !self.macros.used.contains(&definition.name.place) {
            let tokens = self.macros.expand_alone(definition)?;
            self.unit
                .unused_macros
                .push((definition.name.clone(), tokens));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Unit, Box<Finding>> {
        self.expand()?;
        self.unit.pasted_choices = self.macros.pasted_choices();
        self.unit.words = std::mem::take(&mut self.macros.words);
        // A macro is mostly defined after those that it uses, which it then shows in use.
        let mut definitions: Vec<_> = self.macros.defined.values().cloned().collect();
        definitions.sort_by_key(|definition| std::cmp::Reverse(definition.name.place.start));
        definitions
            .iter()
            .try_for_each(|definition| self.keep_if_unused(definition))?;
        Ok(self.unit)
    }
}

/// Whether the words of a pragma keep a loop rolled.
pub fn forbids_unrolling(pragma: &str) -> bool {
    matches!(pragma, "unroll 1" | "unroll ( 1 )" | "nounroll")
}

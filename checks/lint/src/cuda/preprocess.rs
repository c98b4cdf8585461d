//! Runs the preprocessor under as many settings as it takes to reach every branch of every `#if`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::condition::{self, Condition, Settings};
use super::includes::Includes;
use super::items::{self, Branch, Item};
use super::macros::{Macro, Macros};
use super::token::{Kind, Token};
use crate::{Finding, Place, Sources, expression};

/// Stands for `#pragma unroll 1`.
pub const ROLLED: &str = "__carry_chain_rolled";

const MAX_RUNS: usize = 512;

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
}

pub struct Preprocessor {
    includes: Includes,
    /// The files in which every branch is to be reached, asm or no asm.
    listed: HashSet<usize>,
    file: usize,
    items: HashMap<usize, Rc<[Item]>>,
    /// The branches to reach, with settings that should do it.
    waiting: VecDeque<(Place, Settings)>,
    tried: HashSet<Settings>,
    /// The branches with asm in them that depend on settings, and whether any run has taken them.
    is_reached: BTreeMap<Place, bool>,
    runs: usize,
}

/// The state of one run.
struct Run<'a> {
    sources: &'a mut Sources,
    settings: Settings,
    macros: Macros,
    /// The macros that the source asked after before it defined them.
    defaults: HashSet<Rc<str>>,
    /// The conditions that lead to here, with their outcomes.
    way: Vec<(Condition, bool)>,
    unexpanded: Vec<Token>,
    unit: Unit,
}

impl Preprocessor {
    pub fn new(includes: Includes, listed: &[usize]) -> Self {
        let (file, items, waiting, tried, is_reached, runs) = Default::default();
        Self {
            includes,
            listed: listed.iter().copied().collect(),
            file,
            items,
            waiting,
            tried,
            is_reached,
            runs,
        }
    }

    /// Goes on to another file. The branches that earlier ones have reached stay so.
    pub fn start(&mut self, file: usize) {
        (self.file, self.runs) = (file, 0);
        self.waiting = VecDeque::from([(Place::default(), condition::nvcc())]);
        self.tried.clear();
    }

    /// The next run that reaches something new.
    pub fn next(&mut self, sources: &mut Sources) -> Option<Result<Unit, Box<Finding>>> {
        let settings = loop {
            let (branch, settings) = self.waiting.pop_front().filter(|_| self.runs < MAX_RUNS)?;
            if self.is_reached.get(&branch) != Some(&true) && self.tried.insert(settings.clone()) {
                break settings;
            }
        };
        self.runs += 1;
        let (macros, defaults, way, unexpanded, unit) = Default::default();
        let mut run = Run {
            sources,
            settings,
            macros,
            defaults,
            way,
            unexpanded,
            unit,
        };
        Some(
            self.include(self.file, &mut run)
                .and_then(|()| run.finish()),
        )
    }

    /// The branches with asm in them that no run has taken.
    pub fn unreached(&self) -> impl Iterator<Item = Place> {
        self.is_reached
            .iter()
            .filter(|branch| !branch.1)
            .map(|branch| *branch.0)
    }

    fn include(&mut self, file: usize, run: &mut Run) -> Result<(), Box<Finding>> {
        if !run.unit.included.insert(file) {
            return Ok(());
        }
        if let Entry::Vacant(entry) = self.items.entry(file) {
            let text = run.sources.text(file).map_or("", |text| text);
            entry.insert(items::read(text, file)?.into());
        }
        self.run(&self.items[&file].clone(), run)
    }

    fn run(&mut self, items: &[Item], run: &mut Run) -> Result<(), Box<Finding>> {
        for item in items {
            match item {
                Item::Text(tokens) => run.unexpanded.extend_from_slice(tokens),
                Item::Choice(branches) => {
                    let depth = run.way.len();
                    if let Some(branch) = self.choose(branches, run)? {
                        self.run(&branch.items, run)?;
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
                        let spelling = String::from_iter(name.iter().map(|token| &*token.text));
                        if let Some(header) =
                            self.includes.find(run.sources, first.place.file, &spelling)
                        {
                            self.include(header, run)?;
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

    /// The branch that this run takes. Plans runs for the others.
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
            let is_wanted = branch.has_asm || self.listed.contains(&branch.place.file);
            run.way.push((open, true));
            if taken.is_none() && settled.holds(&run.settings) {
                taken = Some((branch, run.way.len()));
                self.is_reached.insert(branch.place, true);
            } else if is_wanted && self.is_reached.get(&branch.place) != Some(&true) {
                let settings = condition::satisfy(&run.way, &run.settings);
                if settings.is_some() && branch.has_asm {
                    self.is_reached.insert(branch.place, false);
                }
                // Those with asm come first, in case there are more than can be run.
                match settings {
                    Some(settings) if branch.has_asm => {
                        self.waiting.push_front((branch.place, settings))
                    }
                    Some(settings) => self.waiting.push_back((branch.place, settings)),
                    None => {}
                }
            }
            run.way.last_mut().expect("it was just pushed").1 = false;
        }
        Ok(taken.map(|(branch, depth)| {
            run.way.truncate(depth);
            run.way[depth - 1].1 = true;
            branch
        }))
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

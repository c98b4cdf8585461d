//! Runs the preprocessor under as many settings as it takes to reach every branch of every `#if`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::condition::{self, Condition, Settings};
use super::macros::{Macro, Macros};
use super::token::{self, Kind, Token};
use crate::{Finding, Place, Sources, expression};

/// Stands for `#pragma unroll 1`.
pub const ROLLED: &str = "__carry_chain_rolled";

const MAX_RUNS: usize = 512;
const MAX_NESTING: usize = 256;

enum Item {
    Text(Vec<Token>),
    /// What follows the `#`.
    Directive(Vec<Token>),
    Choice(Vec<Branch>),
}

struct Branch {
    place: Place,
    condition: Vec<Token>,
    items: Vec<Item>,
    has_asm: bool,
}

/// One run's result.
#[derive(Default)]
pub struct Unit {
    pub tokens: Vec<Token>,
    /// The macros that nothing uses, expanded with holes for their arguments.
    pub unused_macros: Vec<(Token, Vec<Token>)>,
}

pub struct Preprocessor {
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
    included: HashSet<usize>,
    unexpanded: Vec<Token>,
    unit: Unit,
}

impl Preprocessor {
    pub fn new(file: usize) -> Self {
        let waiting = VecDeque::from([(Place::default(), condition::nvcc())]);
        let (items, tried, is_reached) = Default::default();
        Self {
            file,
            items,
            waiting,
            tried,
            is_reached,
            runs: 0,
        }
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
        let (macros, defaults, included, unexpanded, unit) = Default::default();
        let mut run = Run {
            sources,
            settings,
            macros,
            defaults,
            included,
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
        if !run.included.insert(file) {
            return Ok(());
        }
        if let Entry::Vacant(entry) = self.items.entry(file) {
            let text = run.sources.text(file).map_or("", |text| text);
            entry.insert(read(text, file)?.into());
        }
        self.run(&self.items[&file].clone(), run)
    }

    fn run(&mut self, items: &[Item], run: &mut Run) -> Result<(), Box<Finding>> {
        for item in items {
            match item {
                Item::Text(tokens) => run.unexpanded.extend_from_slice(tokens),
                Item::Choice(branches) => {
                    if let Some(branch) = self.choose(branches, run)? {
                        self.run(&branch.items, run)?;
                    }
                }
                Item::Directive(tokens) => match (&*tokens[0].text, &tokens[1..]) {
                    ("define", rest @ [name, ..]) => run.define(name, Macro::new(rest))?,
                    ("undef", [name, ..]) => run.define(name, None)?,
                    ("include", [name]) if name.kind == Kind::String => {
                        let folder = run.sources.path(name.place.file).with_file_name("");
                        if let Ok(header) =
                            run.sources.open(&folder.join(name.text.trim_matches('"')))
                        {
                            self.include(header, run)?;
                        }
                    }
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
        let (mut taken, mut earlier) = (None, Vec::new());
        for branch in branches {
            let settled = Condition::new(&branch.condition, &mut run.macros, |_| false)?;
            let open = Condition::new(&branch.condition, &mut run.macros, |name| {
                run.defaults.contains(name)
            })?;
            run.defaults.extend(settled.names().cloned());
            let is_wanted = branch.has_asm || branch.place.file == self.file;
            if taken.is_none() && settled.holds(&run.settings) {
                taken = Some(branch);
                self.is_reached.insert(branch.place, true);
            } else if is_wanted && self.is_reached.get(&branch.place) != Some(&true) {
                let settings = condition::satisfy(&open, &earlier, &run.settings);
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
            earlier.push(open);
        }
        Ok(taken)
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

/// A file as a tree of its conditionals.
fn read(text: &str, file: usize) -> Result<Vec<Item>, Box<Finding>> {
    let refusal =
        |place: Place, message: &str| Box::new(Finding::not_analysed(&place.into(), message));
    let tokens = token::read(text, file)
        .map_err(|place| refusal(place, "this comment or string is never closed"))?;
    // For each `#if` that is open, the items before it and its branches so far.
    let mut open: Vec<(Vec<Item>, Vec<Branch>)> = Vec::new();
    let mut items = Vec::new();
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        if line.iter().any(Token::is_asm) {
            let branches = open.iter_mut().filter_map(|choice| choice.1.last_mut());
            branches.for_each(|branch| branch.has_asm = true);
        }
        let (name, rest) = match (line, items.last_mut()) {
            ([hash, name, rest @ ..], _) if hash.is("#") => (name, rest),
            ([hash], _) if hash.is("#") => continue,
            (_, Some(Item::Text(text))) => {
                text.extend_from_slice(line);
                continue;
            }
            _ => {
                items.push(Item::Text(line.to_vec()));
                continue;
            }
        };
        let place = line[0].place.to(line[line.len() - 1].place);
        let word = |kind, text| name.respelled(kind, text);
        let mut condition = match &*name.text {
            "if" | "elif" | "endif" => vec![],
            "ifdef" | "elifdef" => vec![word(Kind::Word, "defined")],
            "ifndef" | "elifndef" => vec![word(Kind::Other, "!"), word(Kind::Word, "defined")],
            "else" => vec![word(Kind::Number, "1")],
            _ => {
                items.push(Item::Directive(line[1..].to_vec()));
                continue;
            }
        };
        condition.extend_from_slice(rest);
        let (before, mut branches) = match name.text.starts_with("if") {
            true if open.len() == MAX_NESTING => {
                return Err(refusal(
                    place,
                    &format!("`#if` is nested more than {MAX_NESTING} deep"),
                ));
            }
            true => (std::mem::take(&mut items), Vec::new()),
            false => open
                .pop()
                .ok_or_else(|| refusal(place, "this has no `#if`"))?,
        };
        if let Some(last) = branches.last_mut() {
            last.items = std::mem::take(&mut items);
        }
        if name.is("endif") {
            items = before;
            items.push(Item::Choice(branches));
        } else {
            branches.push(Branch {
                place,
                condition,
                items: Vec::new(),
                has_asm: false,
            });
            open.push((before, branches));
        }
    }
    match open.last() {
        Some((_, branches)) => Err(refusal(branches[0].place, "this has no `#endif`")),
        None => Ok(items),
    }
}

//! Chooses the settings under which a file is preprocessed.
//!
//! A header may pick its asm, or the macros that asm is made of, by a setting of the build. So each
//! file is run once as nvcc would run it, and again for each branch of `#if` that could change it.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::condition::{self, Settings};
use super::preprocess::{Preprocessor, Skipped, Unit};
use super::statement;
use crate::{Finding, Place, Sources};

const MAX_RUNS: usize = 512;

/// Settings to try.
struct Build {
    settings: Settings,
    /// The branch that they are meant to reach. With none, they are run in any case.
    goal: Option<Place>,
}

pub struct Builds {
    preprocessor: Preprocessor,
    /// The files in which every branch is to be reached once, asm or no asm.
    listed: HashSet<usize>,
    file: usize,
    waiting: VecDeque<Build>,
    tried: HashSet<Settings>,
    /// The branches that a run of this file has taken, and that one of any file has.
    reached: HashSet<Place>,
    ever_reached: HashSet<Place>,
    /// The branches that could hide a fault, and why each was left out.
    missed: BTreeMap<Place, Miss>,
}

#[derive(Clone, Copy, PartialEq)]
enum Miss {
    NotReached,
    TooManyRuns,
}

impl Builds {
    pub fn new(preprocessor: Preprocessor, listed: &[usize]) -> Self {
        Self {
            preprocessor,
            listed: listed.iter().copied().collect(),
            file: 0,
            waiting: VecDeque::new(),
            tried: HashSet::new(),
            reached: HashSet::new(),
            ever_reached: HashSet::new(),
            missed: BTreeMap::new(),
        }
    }

    /// Goes on to another file.
    pub fn start(&mut self, file: usize) {
        self.file = file;
        self.waiting = VecDeque::from([Build {
            settings: condition::nvcc(),
            goal: None,
        }]);
        self.tried.clear();
        self.reached.clear();
    }

    /// The next run that reaches something new.
    pub fn next(&mut self, sources: &mut Sources) -> Option<Result<Unit, Box<Finding>>> {
        loop {
            let Build { settings, goal } = self.waiting.pop_front()?;
            if goal.is_some_and(|branch| self.reached.contains(&branch)) {
                continue;
            }
            if self.tried.len() == MAX_RUNS {
                self.missed
                    .extend(goal.map(|branch| (branch, Miss::TooManyRuns)));
                continue;
            }
            if !self.tried.insert(settings.clone()) {
                continue;
            }
            let unit = match self.preprocessor.run(self.file, &settings, sources) {
                Ok(unit) => unit,
                Err(refusal) => return Some(Err(refusal)),
            };
            // Nobody compiles a run that lacks a setting, so its completions take its place.
            let completions = self.completions(&unit, &settings);
            if completions.is_empty() || self.tried.len() + completions.len() > MAX_RUNS {
                self.plan(&unit, &settings);
                return Some(Ok(unit));
            }
            for (index, settings) in completions.into_iter().enumerate().rev() {
                // Each choice is judged once, and not again with every other branch.
                if index == 0 || goal.is_none() {
                    self.waiting.push_front(Build { settings, goal });
                }
            }
        }
    }

    /// The branches that were not checked though they should be, each with the reason.
    pub fn missed(&self) -> impl Iterator<Item = (Place, String)> {
        self.missed.iter().filter_map(|(&branch, miss)| {
            let reason = match miss {
                Miss::NotReached if self.ever_reached.contains(&branch) => return None,
                Miss::NotReached => "found no macros to define that lead into this branch".into(),
                Miss::TooManyRuns => {
                    format!(
                        "a file has over {MAX_RUNS} ways to be built, and this one was left out"
                    )
                }
            };
            Some((branch, reason))
        })
    }

    /// If `unit` needs a macro that only other settings give it: those settings.
    fn completions(&self, unit: &Unit, settings: &Settings) -> Vec<Settings> {
        let unknown = statement::unknown_words(&unit.tokens);
        let providers = unit.skipped.iter().filter(|branch| {
            unknown
                .iter()
                .any(|&word| branch.contents.defines.contains(word))
        });
        let by_branch = providers.filter_map(|branch| condition::satisfy(&branch.way, settings));
        let by_name = unit.pasted_choices.iter().map(|(name, value)| {
            let mut chosen = settings.clone();
            chosen.insert(name.clone(), *value);
            chosen
        });
        // Only adding settings, so that the branch which the run was for is still taken.
        let is_new = |other: &Settings| other.len() > settings.len() && !self.tried.contains(other);
        by_branch.chain(by_name).filter(is_new).collect()
    }

    /// Queues runs for the branches that `unit` passed over.
    fn plan(&mut self, unit: &Unit, settings: &Settings) {
        self.reached.extend(&unit.taken);
        self.ever_reached.extend(&unit.taken);
        for branch in &unit.skipped {
            let Skipped {
                place, contents, ..
            } = branch;
            let matters = contents.has_asm || !contents.defines.is_disjoint(&unit.words);
            let is_unseen = self.listed.contains(&place.file) && !self.ever_reached.contains(place);
            if self.reached.contains(place) || !(matters || is_unseen) {
                continue;
            }
            let Some(settings) = condition::satisfy(&branch.way, settings) else {
                continue;
            };
            let build = Build {
                settings,
                goal: Some(*place),
            };
            // Those with asm come first, in case there are more than can be run.
            if branch.has_own_asm {
                self.missed.entry(*place).or_insert(Miss::NotReached);
                self.waiting.push_front(build);
            } else {
                self.waiting.push_back(build);
            }
        }
    }
}

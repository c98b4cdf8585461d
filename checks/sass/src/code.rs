//! A listing as something to run.

use crate::exact::Action;
use crate::listing::Section;
use crate::{Data, meaning};

/// The code and the data of one listing.
#[derive(Clone, Debug)]
pub struct Code {
    /// In the order of the listing.
    pub routines: Vec<Routine>,
    /// The constant banks and the global variables.
    pub data: Vec<Data>,
}

/// A section of code: a function, and the copies of others that only it calls.
#[derive(Clone, Debug)]
pub struct Routine {
    /// Its symbol. A paste may have none.
    pub name: Option<String>,
    /// The 90 of sm_90, if the listing says.
    pub target: Option<u32>,
    /// Its instructions.
    pub steps: Vec<Step>,
}

/// One instruction.
#[derive(Clone, Debug)]
pub struct Step {
    /// From the start of its routine, if the listing says.
    pub address: Option<u64>,
    /// Those that stand before it.
    pub labels: Vec<String>,
    /// As the listing has it.
    pub text: String,
    /// What it does, if that is known exactly.
    pub action: Option<Action>,
}

impl Code {
    /// The code for each target apart. A listing from cuobjdump can have several, and has no data.
    pub fn by_target(self) -> Vec<Self> {
        let runs = self.routines.chunk_by(|a, b| a.target == b.target);
        let is_alone = runs.clone().count() == 1;
        let code = |routines: &[Routine]| Self {
            routines: routines.to_vec(),
            data: if is_alone {
                self.data.clone()
            } else {
                Vec::new()
            },
        };
        runs.map(code).collect()
    }
}

impl Routine {
    pub(crate) fn decode(section: Section) -> Self {
        let is_old = section.is_old();
        let steps = section.entries.into_iter().map(|entry| Step {
            action: meaning::of(&entry.instruction, is_old).action,
            address: entry.address,
            labels: entry.labels,
            text: entry.instruction.text,
        });
        Self {
            steps: steps.collect(),
            name: section.name,
            target: section.target,
        }
    }
}

//! Assembles and disassembles.

use std::fmt::{self, Display};
use std::process::Command;

use carry_chain_machine::{Options, Verdict, compare};
use carry_chain_testkit::tools;

use crate::{Case, parse};

/// A version of ptxas, by its folder, and a target.
#[derive(Clone, Copy)]
pub struct Build {
    pub toolkit: &'static str,
    pub target: u32,
}

/// Each generation of instructions, from each of the installed versions.
pub fn all() -> Vec<Build> {
    let builds = |target| ["cuda", "cuda12"].map(|toolkit| Build { toolkit, target });
    [75, 80, 89, 90, 100, 120]
        .into_iter()
        .flat_map(builds)
        .collect()
}

impl Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{} from {}", self.target, self.toolkit)
    }
}

/// `ptx` with `suffix` after each name that it defines outside its functions.
fn renamed(ptx: &str, suffix: &str) -> String {
    let module = carry_chain_ptx::parse(ptx).unwrap();
    let functions = module.functions.iter().map(|function| &function.name);
    let names =
        Vec::from_iter(functions.chain(module.variables.iter().map(|variable| &variable.name)));
    let is_in_name = |character: char| character.is_alphanumeric() || "_$%".contains(character);
    let mut text = String::new();
    for piece in ptx.split_inclusive(|character| !is_in_name(character)) {
        let word = piece.trim_end_matches(|character| !is_in_name(character));
        text += word;
        text += if names.iter().any(|name| *name == word) {
            suffix
        } else {
            ""
        };
        text += &piece[word.len()..];
    }
    text
}

impl Build {
    /// What nvdisasm prints of `ptx`, which ptxas is given with these further options.
    pub fn listing(self, ptx: &str, options: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("module.ptx"), ptx).unwrap();
        let mut ptxas = Command::new(tools::path(&format!("{}/bin/ptxas", self.toolkit)));
        ptxas.arg(format!("-arch=sm_{}", self.target)).args(options);
        tools::run(
            ptxas
                .args(["module.ptx", "-o", "module.cubin"])
                .current_dir(&folder),
        );
        let mut nvdisasm = Command::new(tools::path("cuda/bin/nvdisasm"));
        tools::run(nvdisasm.arg("module.cubin").current_dir(&folder)).0
    }

    /// The cases with their kernels renamed, and one listing of them all: nvdisasm is slow to start.
    pub fn together(self, cases: &[Case]) -> (Vec<Case>, String) {
        let mut module = format!(
            ".version 8.8\n.target sm_{}\n.address_size 64\n",
            self.target
        );
        let mut renamed_cases = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let ptx = renamed(&case.ptx, &format!("_{index}"));
            module += ptx.split_once(".address_size 64").unwrap().1;
            renamed_cases.push(Case {
                ptx,
                ..case.clone()
            });
        }
        (renamed_cases, self.listing(&module, &[]))
    }

    /// The verdict on each case.
    pub fn judge(self, cases: &[Case], options: Options) -> Vec<Verdict> {
        let (cases, listing) = self.together(cases);
        let code = carry_chain_sass::decode(&listing).unwrap();
        let verdict = |case: &Case| compare(&parse(&case.spec), &case.ptx, &code, options).unwrap();
        cases.iter().map(verdict).collect()
    }
}

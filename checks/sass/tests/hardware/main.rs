//! Each meaning against the hardware.
//!
//! `forms.txt` has instructions for sm_90: the encoding, a digest of what a GPU gave for the rows
//! below, and the text. The encodings are those of ptxas with bits flipped, so that every sign,
//! suffix and predicate is tried, and not only those that some PTX happens to give.

mod gpu;

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use carry_chain_sass::exact::{Access, Action, Domain, Effect, File, Operation, Place};
use carry_chain_testkit::tools;

const ROWS: usize = 512;

/// R4 to R11, which UR4 to UR11 also hold; the bits of the predicates of both kinds; and padding.
type Row = [u32; 12];
/// R4, R5, UR4, UR5, the bits of the predicates, UP0 and UP1.
type Answer = [u32; 7];

struct Form {
    encoding: u128,
    digest: u64,
    text: &'static str,
}

fn hex(digits: &str) -> u128 {
    u128::from_str_radix(digits, 16).unwrap()
}

fn forms() -> Vec<Form> {
    let form = |line: &'static str| {
        let (encoding, rest) = line.split_once(' ').unwrap();
        let (digest, text) = rest.split_once(' ').unwrap();
        Form {
            encoding: hex(encoding),
            digest: hex(digest) as u64,
            text,
        }
    };
    include_str!("forms.txt").lines().map(form).collect()
}

/// The digests depend on these, so they come from a generator that no other test may change.
fn rows() -> Vec<Row> {
    const ONES: u32 = u32::MAX;
    const EDGES: [u32; 10] = [0, 0, 0, 1, ONES, ONES, ONES, ONES - 1, 1 << 31, ONES >> 1];
    let mut state = 1_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005);
        state = state.wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as u32
    };
    let mut word = |_| match (random() as usize >> 28, random()) {
        (edge @ 0..10, _) => EDGES[edge],
        (10..13, count) => count % 72,
        (_, any) => any,
    };
    let mut rows: Vec<Row> = (0..ROWS).map(|_| std::array::from_fn(&mut word)).collect();
    for row in &mut rows {
        row[8] = random() >> 25;
    }
    rows
}

/// FNV-1a.
fn digest(answers: &[Answer]) -> u64 {
    let bytes = answers.iter().flatten().flat_map(|word| word.to_le_bytes());
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.fold(0xcbf2_9ce4_8422_2325, mix)
}

struct Registers(HashMap<Place, i128>);

impl Domain for Registers {
    type Value = i128;
    type Error = String;

    fn constant(&mut self, number: i128) -> i128 {
        number
    }

    fn apply(&mut self, operation: Operation<i128>) -> i128 {
        operation.value()
    }

    fn read(&mut self, place: Place) -> i128 {
        self.0[&place]
    }

    fn load(&mut self, access: &Access, _: i128) -> Result<i128, String> {
        Err(access.to_string())
    }

    fn look_up(&mut self, name: &str) -> Result<i128, String> {
        Err(name.to_owned())
    }
}

fn action(text: &str) -> Option<Action> {
    let code = carry_chain_sass::decode(&format!(".target sm_90\n{text};")).unwrap();
    code.routines[0].steps[0].action.clone()
}

/// What the table of meanings says that the harness stores.
fn answer(action: &Action, row: &Row) -> Answer {
    let mut registers = Registers(HashMap::new());
    for file in [File::General, File::Uniform] {
        let words = (4..12).zip(row);
        let values = words.map(|(index, &word)| (Place { file, index }, word.into()));
        registers.0.extend(values);
    }
    for file in [File::Predicate, File::UniformPredicate] {
        let bits = (0..7).map(|index| (Place { file, index }, (row[8] >> index & 1).into()));
        registers.0.extend(bits);
    }

    let mut writes = Vec::new();
    if action.guard.evaluate(&mut registers) == Ok(1) {
        for effect in &action.effects {
            let Effect::Assign(assignment) = effect else {
                panic!("{effect:?} is no assignment");
            };
            assignment.evaluate(&mut registers, &mut writes).unwrap();
        }
    }
    registers.0.extend(writes);

    let read = |file, index| u32::try_from(registers.0[&Place { file, index }]).unwrap();
    [
        read(File::General, 4),
        read(File::General, 5),
        read(File::Uniform, 4),
        read(File::Uniform, 5),
        (0..7).map(|bit| read(File::Predicate, bit) << bit).sum(),
        read(File::UniformPredicate, 0),
        read(File::UniformPredicate, 1),
    ]
}

fn answers(text: &str, rows: &[Row]) -> Vec<Answer> {
    let action = action(text).unwrap_or_else(|| panic!("{text} has no exact meaning"));
    rows.iter().map(|row| answer(&action, row)).collect()
}

#[test]
fn each_meaning_gives_what_a_gpu_gave() {
    let (rows, forms) = (rows(), forms());
    let is_wrong = |form: &&Form| digest(&answers(form.text, &rows)) != form.digest;
    let wrong = Vec::from_iter(forms.iter().filter(is_wrong).map(|form| form.text));
    assert!(forms.len() > 1000 && wrong.is_empty(), "{wrong:#?}");
}

/// Puts each suffix that any form has on every other. If the table gives that a meaning, some form
/// of that opcode must have the suffix too, unless only a later GPU can run it.
#[test]
fn no_suffix_has_a_meaning_that_was_not_tried() {
    let forms = forms();
    let mnemonic = |form: &Form| form.text.split(' ').next().unwrap();
    let suffixes = BTreeSet::from_iter(
        forms
            .iter()
            .flat_map(|form| mnemonic(form).split('.').skip(1)),
    );
    let opcode = |form: &Form| {
        mnemonic(form)
            .split('.')
            .next()
            .unwrap()
            .trim_start_matches('U')
    };
    let tried = BTreeSet::from_iter(forms.iter().flat_map(|form| {
        let suffixes = mnemonic(form).split('.').skip(1);
        suffixes.map(|suffix| (opcode(form), suffix))
    }));
    let mut untried = BTreeSet::new();
    for form in forms.iter().filter(|form| !form.text.starts_with('@')) {
        for &suffix in &suffixes {
            let longer = form.text.replacen(' ', &format!(".{suffix} "), 1);
            if !tried.contains(&(opcode(form), suffix)) && action(&longer).is_some() {
                untried.insert(format!("{}.{suffix}", opcode(form)));
            }
        }
    }
    let blackwell = "IMNMX.S64 IMNMX.U64 ISETP.S64 ISETP.U64 VIADDMNMX.S32 VIMNMX.S32";
    assert_eq!(Vec::from_iter(untried).join(" "), blackwell);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_encoding_is_its_text() {
    let mut lines = Vec::from_iter(forms().iter().map(|form| (form.encoding, form.text)));
    lines.extend(gpu::harness().into_iter().flatten());
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes = lines.iter().flat_map(|line| line.0.to_le_bytes());
    std::fs::write(&file, Vec::from_iter(bytes)).unwrap();

    let mut nvdisasm = Command::new(tools::path("cuda/bin/nvdisasm"));
    let (listing, _) = tools::run(nvdisasm.args(["-b", "SM90"]).arg(file.path()));
    let code = carry_chain_sass::decode(&listing).unwrap();
    let read = code.routines[0].steps.iter().map(|step| &step.text);
    assert_eq!(
        Vec::from_iter(read),
        Vec::from_iter(lines.iter().map(|line| line.1))
    );
}

//! The tensor cores' instructions. Plain loops over the manual's layouts judge them here, and the
//! GPU in `gpu.rs`.

mod cases;
mod refusals;
mod transfers;

pub use self::cases::cases;
use carry_chain_ptx::emulator::{Argument, Buffer, Error, Fault, Kernel, Launch, Options};
use carry_chain_testkit::{Random, tools};

/// Two warpgroups.
pub const THREADS: usize = 256;
/// Each thread loads `r0` to `r15`, and copies them to its part of `tile`.
const WORDS: usize = 16;
const HEADER: &str = ".version 8.4 .target sm_90a .address_size 64";

const FENCE: &str = "wgmma.fence.sync.aligned;";
const COMMIT: &str = "wgmma.commit_group.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";

/// A kernel's body, and what it leaves in `d0`, `d1`... of a thread, given the input.
pub struct Case {
    pub body: String,
    results: usize,
    answer: Box<Answer>,
}

type Answer = dyn Fn(&Input, usize, usize) -> u32;

pub struct Input(pub Vec<u8>);

impl Input {
    /// Random bytes, all ones, all 0x80, and words that favour the edges.
    pub fn all() -> [Self; 4] {
        let mut random = Random::new(14);
        let draws: [fn(&mut Random) -> u32; 4] =
            [Random::uniform, |_| u32::MAX, |_| 0x8080_8080, Random::word];
        draws.map(|draw| {
            Self(
                (0..THREADS * WORDS)
                    .flat_map(|_| draw(&mut random).to_le_bytes())
                    .collect(),
            )
        })
    }

    fn register(&self, thread: usize, register: usize) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[thread * WORDS + register])
    }

    fn half(&self, offset: usize) -> u32 {
        u16::from_le_bytes([self.0[offset], self.0[offset + 1]]).into()
    }

    /// An element of a fragment that starts at `register`, in the warp of `thread`.
    fn element(&self, thread: usize, register: usize, height: usize, line: usize, k: usize) -> u8 {
        let owner = thread / 32 * 32 + line % 8 * 4 + k % 16 / 4;
        self.register(owner, register + k / 16 * height + line / 8)
            .to_le_bytes()[k % 4]
    }
}

fn registers(name: &str, first: usize, count: usize) -> String {
    let names: Vec<_> = (first..first + count)
        .map(|index| format!("{name}{index}"))
        .collect();
    format!("{{{}}}", names.join(", "))
}

/// `body` starts on line 2. `tile` is at `base`, and `desc` has that address as a descriptor's.
fn module(body: &str, results: usize) -> String {
    let mut ptx = format!(
        "{HEADER} .shared .align 1024 .b8 tile[{}]; .entry k(.param .u64 output, .param .u64 input) {{ \
         .reg .b32 r<16>, d<128>, t, lane, base, at; .reg .b64 x, desc, da, db<5>; .reg .pred p; \
         mov.u32 t, %tid.x; mov.u32 lane, %laneid; mov.u32 base, tile; mad.lo.u32 at, t, 64, base; \
         ld.param.u64 x, [input]; mad.wide.u32 x, t, 64, x; \
         and.b32 r0, base, 0x3ffff; shr.u32 r0, r0, 4; cvt.u64.u32 desc, r0;",
        THREADS * WORDS * 4
    );
    for quad in 0..4 {
        let (four, offset) = (registers("r", 4 * quad, 4), 16 * quad);
        ptx += &format!("ld.v4.b32 {four}, [x+{offset}]; st.shared.v4.b32 [at+{offset}], {four};");
    }
    ptx += &format!(
        "fence.proxy.async; bar.sync 0;\n{body}\nld.param.u64 x, [output]; mad.wide.u32 x, t, {}, x;",
        4 * results
    );
    for index in 0..results {
        ptx += &format!("st.u32 [x+{}], d{index};", 4 * index);
    }
    ptx + "}"
}

fn emulate(ptx: &str, threads: usize, size: usize, input: &Input) -> Result<Vec<u8>, Error> {
    let (output, input) = (Buffer::zeroed(size)?, Buffer::from_bytes(&input.0)?);
    let arguments = [Argument::Buffer(&output), Argument::Buffer(&input)];
    Kernel::load(ptx, "k")?.launch(Launch::linear(1, threads as u32), &arguments)?;
    Ok(output.to_vec())
}

impl Case {
    fn new(
        body: String,
        results: usize,
        answer: impl Fn(&Input, usize, usize) -> u32 + 'static,
    ) -> Self {
        let answer = Box::new(answer);
        Self {
            body,
            results,
            answer,
        }
    }

    pub fn module(&self) -> String {
        module(&self.body, self.results)
    }

    /// The module for a GPU of this compute capability, if that has the instructions.
    pub fn module_for(&self, (major, minor): (i32, i32)) -> Option<String> {
        if (major, minor) == (9, 0) {
            return Some(self.module());
        }
        let first = if self.body.contains("stmatrix") { 9 } else { 8 };
        let ptx = self.module().replace("fence.proxy.async;", "");
        let is_for_hopper = self.body.contains("wgmma") || self.body.contains("mbarrier");
        (major >= first && !is_for_hopper).then(|| ptx.replace("sm_90a", &format!("sm_{first}0")))
    }

    pub fn emulate(&self, input: &Input) -> Vec<u8> {
        let outcome = emulate(&self.module(), THREADS, 4 * THREADS * self.results, input);
        outcome.unwrap_or_else(|error| panic!("{}: {error}", self.body))
    }
}

#[test]
fn matrix_instructions_follow_the_manual() {
    let inputs = Input::all();
    for case in cases() {
        for input in &inputs {
            let output = case.emulate(input);
            // A stride that is coprime to every count of results visits each of them.
            for (place, word) in output.as_chunks().0.iter().enumerate().step_by(7) {
                let (thread, index) = (place / case.results, place % case.results);
                let expected = (case.answer)(input, thread, index);
                assert_eq!(
                    u32::from_le_bytes(*word),
                    expected,
                    "d{index} of thread {thread}: {}",
                    case.body
                );
            }
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ptxas_accepts_each_matrix_case_as_written() {
    for case in cases() {
        let assembled = tools::assemble(&case.module(), "sm_90a");
        if case.body.contains("da, db") {
            let sass = assembled.sass();
            let products = sass.iter().filter(|line| line.contains("IGMMA"));
            assert_eq!(products.count(), 2, "{}", case.body);
        }
        let report = assembled.report;
        assert!(!report.contains("serialized"), "{}: {report}", case.body);
    }
}

#[test]
fn a_broken_matrix_is_wrong_in_its_first_column() {
    let options = Options {
        fault: Some(Fault::BrokenMatrix),
        ..Options::default()
    };
    let body = "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {a, b, c, d}, {0, 0}, {0}, {1, 2, 3, 4}; \
        mad.lo.u32 c, c, 10, d; mad.lo.u32 a, a, 10, b; mad.lo.u32 d, a, 100, c;";
    let ptx = crate::module("", body).replace("sm_75", "sm_80");
    let sums = crate::run_with(&ptx, Launch::linear(1, 32), options).unwrap();
    assert_eq!(sums, [2244, 1234, 1234, 1234].repeat(8));
}

//! The tensor cores' instructions. Plain loops over the manual's layouts judge them here, and the
//! GPU in `gpu.rs`.

use carry_chain_ptx::emulator::ErrorKind::{self, *};
use carry_chain_ptx::emulator::{Argument, Buffer, Error, Fault, Kernel, Launch, Options};
use carry_chain_testkit::{Random, expand, tools};

/// Two warpgroups.
pub const THREADS: usize = 256;
/// Each thread loads `r0` to `r15`, and copies them to its part of `tile`.
const WORDS: usize = 16;
const HEADER: &str = ".version 8.4 .target sm_90a .address_size 64";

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
        (major >= first && !self.body.contains("wgmma"))
            .then(|| ptx.replace("sm_90a", &format!("sm_{first}0")))
    }

    pub fn emulate(&self, input: &Input) -> Vec<u8> {
        let outcome = emulate(&self.module(), THREADS, 4 * THREADS * self.results, input);
        outcome.unwrap_or_else(|error| panic!("{}: {error}", self.body))
    }
}

/// What the modifiers `.s32.u8.s8` and `.satfinite` make of a sum of products.
fn accumulate(types: &str) -> impl Fn(u32, &mut dyn Iterator<Item = (u8, u8)>) -> u32 + use<> {
    let signs = [types.contains("s32.s8"), types.contains("8.s8")];
    let saturates = types.contains("satfinite");
    move |start, pairs| {
        let value = |byte: u8, side: usize| {
            if signs[side] {
                i64::from(byte as i8)
            } else {
                byte.into()
            }
        };
        let sum =
            i64::from(start as i32) + pairs.map(|(a, b)| value(a, 0) * value(b, 1)).sum::<i64>();
        (if saturates {
            sum.clamp(i32::MIN.into(), i32::MAX.into())
        } else {
            sum
        }) as u32
    }
}

/// The row and column of a thread's sum, within its warp.
fn position(thread: usize, index: usize) -> (usize, usize) {
    (
        thread % 32 / 4 + index / 2 % 2 * 8,
        index / 4 * 8 + thread % 4 * 2 + index % 2,
    )
}

fn mma(m: usize, k: usize, types: &str) -> Case {
    let (a, b) = (registers("r", 0, m * k / 128), registers("r", 4, k / 16));
    let (c, d) = (registers("r", 8, m / 4), registers("d", 0, m / 4));
    let body = format!("mma.sync.aligned.m{m}n8k{k}.row.col{types}.s32 {d}, {a}, {b}, {c};");
    let accumulate = accumulate(types);
    Case::new(body, m / 4, move |input, thread, index| {
        let (row, column) = position(thread, index);
        let pair = |k| {
            (
                input.element(thread, 0, m / 8, row, k),
                input.element(thread, 4, 1, column, k),
            )
        };
        accumulate(input.register(thread, 8 + index), &mut (0..k).map(pair))
    })
}

/// Each lane names a line of its own warp's part of the tile, out of order.
const LINES: &str = "mul.lo.u32 at, lane, 44; and.b32 at, at, 127; mad.lo.u32 at, at, 16, base; \
    sub.u32 d9, t, lane; mad.lo.u32 at, d9, 64, at;";

fn line(thread: usize, lane: usize) -> usize {
    thread / 32 * 2048 + lane * 44 % 128 * 16
}

/// The row and column of the halfword `half` of a lane's register.
fn halfword(thread: usize, half: usize, trans: &str) -> (usize, usize) {
    let (row, column) = (thread % 32 / 4, thread % 4 * 2 + half);
    if trans.is_empty() {
        (row, column)
    } else {
        (column, row)
    }
}

fn ldmatrix(count: usize, trans: &'static str, is_generic: bool) -> Case {
    let load = format!("ldmatrix.sync.aligned.m8n8.x{count}{trans}");
    let d = registers("d", 0, count);
    let body = match is_generic {
        true => format!("{LINES} cvt.u64.u32 x, at; cvta.shared.u64 x, x; {load}.b16 {d}, [x+16];"),
        false => format!("{LINES} add.u32 d0, at, 32; {load}.shared.b16 {d}, [d0+-16];"),
    };
    Case::new(body, count, move |input, thread, index| {
        let [low, high] = [0, 1].map(|half| {
            let (row, column) = halfword(thread, half, trans);
            input.half(line(thread, 8 * index + row) + 16 + 2 * column)
        });
        low | high << 16
    })
}

/// Each lane reads back the line that it named.
fn stmatrix(count: usize, trans: &'static str) -> Case {
    let body = format!(
        "{LINES} stmatrix.sync.aligned.m8n8.x{count}{trans}.shared.b16 [at], {}; bar.warp.sync -1; \
         ld.shared.v4.b32 {{d0, d1, d2, d3}}, [at];",
        registers("r", 0, count)
    );
    Case::new(body, 4, move |input, thread, index| {
        let (lane, warp) = (thread % 32, thread / 32 * 32);
        let [low, high] = [2 * index, 2 * index + 1].map(|column| {
            let mut halves = (0..64).map(|half| (warp + half / 2, half % 2));
            match halves.find(|&(owner, half)| halfword(owner, half, trans) == (lane % 8, column)) {
                Some((owner, half)) if lane < 8 * count => {
                    input.register(owner, lane / 8) >> (16 * half) & 0xffff
                }
                _ => input.half(line(thread, lane) + 2 * column),
            }
        });
        low | high << 16
    })
}

fn movmatrix() -> Case {
    let body = "movmatrix.sync.aligned.m8n8.trans.b16 d0, r0;".to_owned();
    Case::new(body, 1, |input, thread, _| {
        let (row, warp) = (thread % 32 / 4, thread / 32 * 32);
        let half = |column: usize| {
            input.register(warp + 4 * column + row / 2, 0) >> (row % 2 * 16) & 0xffff
        };
        half(thread % 4 * 2) | half(thread % 4 * 2 + 1) << 16
    })
}

/// A matrix in the tile, in bytes. A `swizzle` of 0 is none.
#[derive(Clone, Copy)]
struct Layout {
    start: usize,
    leading: usize,
    stride: usize,
    swizzle: usize,
}

impl Layout {
    const fn new(start: usize, leading: usize, stride: usize, swizzle: usize) -> Self {
        Self {
            start,
            leading,
            stride,
            swizzle,
        }
    }

    /// What to add to `desc`.
    fn bits(self) -> usize {
        let mode = [0, 128, 64, 32]
            .iter()
            .position(|&bytes| bytes == self.swizzle);
        (self.start / 16)
            | (self.leading / 16) << 16
            | (self.stride / 16) << 32
            | mode.unwrap() << 62
    }

    fn offset(self, line: usize, k: usize) -> usize {
        let group = self.start + line / 8 * self.stride;
        if self.swizzle == 0 {
            return group + k / 16 * self.leading + line % 8 * 16 + k % 16;
        }
        let plain = group + line % 8 * self.swizzle + k;
        plain ^ (plain / 128 % (self.swizzle / 16) * 16)
    }
}

const FENCE: &str = "wgmma.fence.sync.aligned;";
const COMMIT: &str = "wgmma.commit_group.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";

/// Two products in a row, of which the first adds the accumulators only if `adds`. The second
/// has its B 1024 bytes further on.
fn wgmma(n: usize, types: &str, a: Option<Layout>, b: Layout, adds: bool) -> Case {
    let mut body: String = (0..n / 2)
        .map(|index| format!("mov.b32 d{index}, r{};", index % 16))
        .collect();
    body += &format!(
        "add.u64 da, desc, {:#x}; add.u64 db0, desc, {:#x}; add.u64 db4, db0, 64; setp.ne.u32 p, {}, 0; {FENCE}",
        a.map_or(0, Layout::bits),
        b.bits(),
        u32::from(adds)
    );
    for (first, adds) in [(0, "p"), (4, "1")] {
        let (d, a) = (
            registers("d", 0, n / 2),
            a.map_or(registers("r", first, 4), |_| "da".into()),
        );
        body +=
            &format!("wgmma.mma_async.sync.aligned.m64n{n}k32{types} {d}, {a}, db{first}, {adds};");
    }
    let accumulate = accumulate(types);
    Case::new(body + COMMIT + WAIT, n / 2, move |input, thread, index| {
        let (row, column) = position(thread, index);
        let start = if adds {
            input.register(thread, index % 16)
        } else {
            0
        };
        [0, 4].into_iter().fold(start, |sum, first| {
            let left = |k| match a {
                Some(a) => input.0[a.offset(thread % 128 / 32 * 16 + row, k)],
                None => input.element(thread, first, 2, row, k),
            };
            accumulate(
                sum,
                &mut (0..32).map(|k| (left(k), input.0[256 * first + b.offset(column, k)])),
            )
        })
    })
}

pub fn cases() -> Vec<Case> {
    let mut cases = vec![movmatrix()];
    let packed = Layout::new(0, 128, 256, 0);
    for types in expand("<~ .satfinite>.s32.<u8 s8>.<u8 s8>") {
        cases.extend([(8, 16), (16, 16), (16, 32)].map(|(m, k)| mma(m, k, &types)));
        cases.push(wgmma(8, &types, None, packed, true));
    }
    for (count, trans) in [1, 2, 4]
        .into_iter()
        .flat_map(|count| [(count, ""), (count, ".trans")])
    {
        cases.extend([ldmatrix(count, trans, count == 2), stmatrix(count, trans)]);
    }
    let layouts = [
        (24, None, Layout::new(48, 4112, 144, 0)),
        (256, None, packed),
        (32, Some(Layout::new(8192, 1024, 128, 0)), packed),
        (
            16,
            Some(Layout::new(4096, 16, 256, 32)),
            Layout::new(256, 16, 512, 32),
        ),
        (
            16,
            Some(Layout::new(4096 + 32, 16, 512, 64)),
            Layout::new(512, 16, 512, 64),
        ),
        (
            48,
            Some(Layout::new(8192, 16, 1024, 128)),
            Layout::new(96, 16, 1024, 128),
        ),
    ];
    cases.extend(layouts.map(|(n, a, b)| wgmma(n, ".s32.u8.u8", a, b, n == 32)));
    cases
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

#[test]
fn hopper_allows_a_large_static_table() {
    let body = ".shared .align 128 .b8 table[200000]; st.shared.u32 [table+199996], t; \
        ld.shared.u32 d0, [table+199996];";
    assert_eq!(outcome(1, body).unwrap(), [0; 4]);
    let refusal = Kernel::load(&module(body, 1).replace("sm_90a", "sm_90"), "k").unwrap_err();
    assert!(refusal.message.contains("49152 bytes"), "{refusal}");
}

const MMA: &str = "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {d0, d1}, {r0}, {r1}, {0, 0};";
const PRODUCT: &str =
    "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {d0, d1, d2, d3}, {r0, r1, r2, r3}, desc, 0;";

fn outcome(threads: usize, body: &str) -> Result<Vec<u8>, Error> {
    emulate(&module(body, 1), threads, 4 * threads, &Input::all()[0])
}

#[track_caller]
fn check(threads: usize, body: &str, kind: ErrorKind, words: &str) {
    let error = outcome(threads, body).unwrap_err();
    assert_eq!((error.kind, error.line), (kind, Some(2)), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn an_aligned_instruction_needs_the_whole_warp() {
    check(
        40,
        MMA,
        Diverged,
        "lanes 0xffffff00 have exited or were never launched",
    );
    check(
        32,
        &format!("setp.eq.u32 p, t, 3; @p ret; {MMA}"),
        Diverged,
        "0x00000008",
    );
    check(
        32,
        &format!("setp.eq.u32 p, t, 3; @p {MMA} bar.sync 0;"),
        Diverged,
        "never reach it",
    );
    let branches = format!("setp.lt.u32 p, t, 16; @p bra other; {MMA} bra end; other: {MMA} end:");
    check(32, &branches, Diverged, "never reach it");
    let detour =
        format!("setp.lt.u32 p, t, 16; @p bra far; back: {MMA} bra end; far: bra back; end:");
    assert_eq!(outcome(32, &detour).unwrap(), outcome(32, MMA).unwrap());

    let whole = format!("{FENCE} {PRODUCT} {COMMIT} {WAIT}");
    check(96, &whole, Diverged, "warp 3 ran 0 and warp 0 ran 4");
    check(
        256,
        &format!("setp.ge.u32 p, t, 224; @p ret; {whole}"),
        Diverged,
        "warp 7 ran 0",
    );
    let shifted = |bits| format!("shr.u32 at, t, {bits}; mad.wide.u32 desc, at, 1, desc; {whole}");
    check(128, &shifted(5), Diverged, "same descriptors");
    check(
        128,
        &shifted(4),
        Diverged,
        "`desc` must be the same in every lane",
    );
    outcome(256, &shifted(7)).unwrap();
}

#[test]
fn a_wgmma_needs_its_fences_and_its_wait() {
    let store = "st.shared.u32 [base+16], 0;";
    let other = PRODUCT.replace("d3", "d4");
    for (body, words) in [
        (format!("{PRODUCT} {COMMIT} {WAIT}"), "before the first"),
        (
            format!("{FENCE} not.b32 r2, r2; {PRODUCT}"),
            "since the last `wgmma.fence`",
        ),
        (
            format!("{FENCE} mov.b32 d1, 1; {PRODUCT}"),
            "since the last `wgmma.fence`",
        ),
        (format!("{store} {FENCE} {PRODUCT}"), "`fence.proxy.async`"),
        (
            format!("{store} fence.proxy.async.global; {FENCE} {PRODUCT}"),
            "`fence.proxy.async`",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} mov.b32 at, d0; {WAIT} mov.b32 d0, at;"),
            "`d0` is read before",
        ),
        (
            format!("{FENCE} {PRODUCT} {WAIT} not.b32 d0, d0;"),
            "`d0` is read before",
        ),
        (
            format!(
                "{FENCE} {PRODUCT} {COMMIT} {PRODUCT} {COMMIT} wgmma.wait_group.sync.aligned 1; not.b32 d0, d0;"
            ),
            "is read before",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} mov.b32 d2, 0; {WAIT}"),
            "`d2` was written",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} not.b32 r1, r1; {WAIT}"),
            "a factor",
        ),
        (
            format!("{FENCE} {PRODUCT} {COMMIT} {store} {WAIT}"),
            "a factor",
        ),
        (format!("{FENCE} {PRODUCT} {other}"), "other accumulators"),
    ] {
        check(128, &body, Race, words);
    }
    let adding = PRODUCT.replace("desc, 0", "desc, 1");
    let twice = format!("{FENCE} {PRODUCT} {adding} {adding}");
    check(128, &twice, Unsupported, "ptxas merges");
    let later = PRODUCT.replace("d0, d1, d2, d3", "d4, d5, d6, d7");
    let overlapped =
        format!("{FENCE} {PRODUCT} {COMMIT} {later} {COMMIT} wgmma.wait_group.sync.aligned 1;");
    assert_eq!(
        outcome(128, &overlapped).unwrap(),
        outcome(
            128,
            &format!("{FENCE} {PRODUCT} {COMMIT} {WAIT} {PRODUCT} {COMMIT} {WAIT}")
        )
        .unwrap()
    );
}

#[test]
fn matrices_that_are_misplaced_or_not_modelled_are_refused() {
    let load = "ldmatrix.sync.aligned.m8n8.x1";
    check(
        32,
        &format!("{load}.shared.b16 {{d0}}, [at+8];"),
        Misaligned,
        "`tile`",
    );
    check(
        32,
        &format!("{load}.shared.b16 {{d0}}, [base+16384];"),
        OutOfBounds,
        "`tile`",
    );
    check(
        32,
        &format!("{load}.b16 {{d0}}, [x];"),
        OutOfBounds,
        "must be in shared memory",
    );
    for (bits, kind, words) in [
        ("1 << 49", Unsupported, "base offset"),
        ("1 << 14", Unsupported, "reserved"),
        ("1 << 62 | 8", Unsupported, "pattern"),
        ("1020", OutOfBounds, "`tile`"),
    ] {
        check(
            128,
            &format!("add.u64 desc, desc, {bits}; {FENCE} {PRODUCT}"),
            kind,
            words,
        );
    }
    check(
        32,
        &MMA.replace("k16", "k32").replace("u8", "u4"),
        Unsupported,
        "does not know",
    );
    let for_ampere = module(FENCE, 0).replace("sm_90a", "sm_80");
    assert!(
        Kernel::load(&for_ampere, "k")
            .unwrap_err()
            .message
            .contains("sm_90a")
    );
    let for_volta = module(MMA, 0).replace("sm_90a", "sm_70");
    assert!(
        Kernel::load(&for_volta, "k")
            .unwrap_err()
            .message
            .contains("sm_75")
    );
}

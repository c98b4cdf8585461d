//! Each matrix instruction, with what the manual says that it gives.

use super::{COMMIT, Case, FENCE, WAIT, registers};
use carry_chain_testkit::expand;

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
    let mut cases = vec![movmatrix(), super::transfers::ring()];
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

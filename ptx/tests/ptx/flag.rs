use carry_chain_ptx::emulator::{Fault, Launch, Options};
use carry_chain_testkit::Random;
use carry_chain_testkit::emulate::Batch;

use crate::{module, run, run_with};

#[test]
fn the_flag_is_the_adders_carry_out() {
    let rows = [
        ("add.cc.u32 c, 1, 1;", 0),
        ("mad.lo.cc.u32 c, 1, 1, 1;", 0),
        ("add.cc.u32 c, 1, 0xffffffff;", 1),
        ("mad.hi.cc.u32 c, 2, 0x80000000, 0xffffffff;", 1),
        ("sub.cc.u32 c, 1, 1;", 1),
        ("sub.cc.u32 c, 0, 1;", 0),
        ("add.cc.u64 x, 1, 0xffffffff;", 0),
        ("add.cc.u64 x, 1, -1;", 1),
    ];
    for (producer, flag) in rows {
        let after = |consumer| run(1, &format!("{producer} {consumer}")).unwrap()[0];
        assert_eq!(after("addc.u32 d, 0, 0;"), flag, "{producer}");
        assert_eq!(after("madc.lo.u32 d, a, 0, 0;"), flag, "{producer}");
        assert_eq!(
            after("subc.u32 d, 0, 0;"),
            flag.wrapping_sub(1),
            "{producer}"
        );
    }
}

#[test]
fn each_thread_has_its_own_flag() {
    let body = "add.cc.u32 c, 0, 0; setp.lt.u32 p, t, 2; @p add.cc.u32 c, t, -1; addc.u32 d, 0, 0;";
    assert_eq!(run(4, body).unwrap(), [0, 1, 0, 0]);
}

#[test]
fn faults_are_imitated() {
    let answers = |fault| {
        [
            "addc.u32 d, 0, 0;",
            "addc.u32 d, t, t;",
            "add.u32 d, 0x40000000, t;",
        ]
        .map(|last| {
            let ptx = module("", &format!("add.cc.u32 c, 0x80000000, 0x80000000; {last}"));
            run_with(
                &ptx,
                Launch::linear(1, 1),
                Options {
                    fault,
                    ..Options::default()
                },
            )
            .unwrap()[0]
        })
    };
    assert_eq!(answers(None), [1, 1, 1 << 30]);
    assert_eq!(answers(Some(Fault::DroppedCarry)), [0, 0, 1 << 30]);
    assert_eq!(
        answers(Some(Fault::DroppedCarryWithConstants)),
        [0, 1, 1 << 30]
    );
    assert_eq!(answers(Some(Fault::BrokenAdder)), [1, 1, 0]);
}

#[test]
fn a_chain_of_products_agrees_with_big_integers() {
    let ptx = ".entry k(.param .u64 r, .param .u64 x, .param .u64 y, .param .u64 count) {
        .reg .u32 a<2>, b<2>, d<4>, t; .reg .u64 i, n, at; .reg .pred p;
        mov.u32 t, %tid.x; cvt.u64.u32 i, t; mov.u32 t, %ctaid.x; mad.wide.u32 i, t, 128, i;
        ld.param.u64 n, [count]; setp.ge.u64 p, i, n; @p ret;
        ld.param.u64 at, [x]; mad.lo.u64 at, i, 8, at; ld.global.nc.v2.u32 {a0, a1}, [at];
        ld.param.u64 at, [y]; mad.lo.u64 at, i, 8, at; ld.v2.u32 {b0, b1}, [at];
        mul.lo.u32 d0, a0, b0; mul.hi.u32 d1, a0, b0; mul.lo.u32 d2, a1, b1; mul.hi.u32 d3, a1, b1;
        mad.lo.cc.u32 d1, a0, b1, d1; madc.hi.cc.u32 d2, a0, b1, d2; addc.u32 d3, d3, 0;
        mad.lo.cc.u32 d1, a1, b0, d1; madc.hi.cc.u32 d2, a1, b0, d2; addc.u32 d3, d3, 0;
        ld.param.u64 at, [r]; mad.lo.u64 at, i, 16, at; st.global.v4.u32 [at], {d0, d1, d2, d3};
    }";
    let mut random = Random::new(1);
    let rows: Vec<_> = (0..1000)
        .map(|_| vec![random.number(2), random.number(2)])
        .collect();
    for (row, results) in rows.iter().zip(Batch::new(&[16], &[8, 8]).run(ptx, &rows)) {
        assert_eq!(results, [&row[0] * &row[1]]);
    }
}

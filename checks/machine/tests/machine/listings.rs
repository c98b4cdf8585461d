//! Listings written by hand, which need no tool.

use carry_chain_machine::{Options, Verdict, compare, holders};
use carry_chain_sass::Code;

use crate::{describe, parse};

/// A cubin in which each of these functions is the one instruction `body`.
fn cubin(target: u32, names: &[&str], body: &str) -> Code {
    let mut listing = format!(".target sm_{target}\n");
    for name in names {
        listing += &format!(".section .text.{name},\"ax\",@progbits\n/*0000*/ {body} ;\n");
    }
    carry_chain_sass::decode(&listing).unwrap()
}

#[test]
fn a_kernel_must_exit_and_not_return() {
    let ptx = ".version 7.0\n.target sm_75\n.address_size 64
        .entry k(.param .u64 out, .param .u64 in, .param .u64 count) { ret; }";
    let judge = |body| {
        let code = cubin(90, &["k"], body);
        compare(&parse("a over 1 limb"), ptx, &code, Options::default()).unwrap()
    };
    assert_eq!(judge("EXIT"), Verdict::Same);
    let returning = describe(&judge("RET.REL.NODEC R2 0x0"));
    assert!(returning.contains("nothing has called"), "{returning}");
}

#[test]
fn only_the_cubins_that_have_the_function_are_judged() {
    let targets = |cubins: &[(u32, &[&str])], is_kernel| {
        let codes = cubins
            .iter()
            .map(|&(target, names)| cubin(target, names, "EXIT"));
        let found = holders(codes.collect(), "k", is_kernel).map_err(|error| error.to_string())?;
        let targets = found.iter().map(|code| code.routines[0].target.unwrap());
        Ok::<Vec<u32>, String>(targets.collect())
    };
    let program = [(75, &["other"][..]), (80, &["j", "k"]), (90, &["k"])];
    assert_eq!(targets(&program, true), Ok(vec![80, 90]));

    let renamed = [(80, &["sum"][..]), (90, &["sum"])];
    assert_eq!(targets(&renamed, true), Ok(vec![80, 90]));
    assert!(targets(&renamed, false).is_err());

    let error = targets(&[(90, &["i"]), (90, &["j"])], true).unwrap_err();
    assert!(
        error.ends_with("no function `k`; it has `i`, `j`"),
        "{error}"
    );
}

//! Calls from other macros, and among names that the expansion also uses.

use carry_chain::carry_chain;

#[test]
fn fragments_of_every_sort() {
    macro_rules! call {
        ($x:expr, $y:ident, $k:ident: $t:ty, $p:path, $n:expr, $width:literal, $split:tt) => {
            (
                carry_chain!($x * $y + $k mod $p over $n limbs, $x: $width, $k: $t, split $split),
                carry_chain!($y over 2 * $n limbs, $y: $n),
            )
        };
    }
    let (a, b, k) = ([3], [5, 0], 1);
    assert_eq!(
        call!(a, b, k: u32, goldilocks::Fq, 2, 1, 1),
        ([16, 0], [5, 0, 0, 0])
    );
}

#[test]
fn an_invisible_group_counts_as_parentheses() {
    macro_rules! scaled {
        ($x:expr, $m:expr, $bound:expr) => {
            carry_chain!($x * 3 - y mod $m over 1 limb, y = $bound)
        };
    }
    let (a, b) = ([2], [5]);
    assert_eq!(
        scaled!(a + b, (1 << 5) - 1, if a < b { a } else { b }),
        [19]
    );
}

#[test]
fn names_from_different_macros_are_different_variables() {
    macro_rules! minus_one {
        ($x:ident) => {{
            let a = [1];
            carry_chain!($x - a over 1 limb)
        }};
    }
    macro_rules! with_let {
        ($x:ident) => {
            carry_chain!({ let a = $x * 2; a + $x } over 1 limb)
        };
    }
    let a = [10];
    assert_eq!((minus_one!(a), with_let!(a)), ([9], [30]));
}

#[no_implicit_prelude]
#[allow(
    dead_code,
    non_camel_case_types,
    non_upper_case_globals,
    unused_macros,
    clippy::pedantic
)]
mod crowded {
    struct u32;
    struct bool;
    struct t0;
    const a_0: () = ();
    static carry: () = ();
    mod core {}
    mod carry_chain {
        pub const LIMBS: usize = 1;
    }
    macro_rules! debug_assert {
        () => {};
    }

    fn compute() -> [::core::primitive::u32; 1] {
        [6]
    }

    #[::core::prelude::v1::test]
    fn the_expansion_depends_on_no_name_in_scope() {
        let a = [7];
        let literal = ::carry_chain::carry_chain!(a * b mod 11 over 1 limb, b = compute());
        let symbolic =
            ::carry_chain::carry_chain!(a * b over carry_chain::LIMBS limbs, b = compute());
        ::core::assert!(literal == [9] && symbolic == [42]);
    }
}

#[test]
fn the_crate_can_be_renamed() {
    use ::carry_chain as renamed;
    mod carry_chain {}
    let a = [1];
    assert_eq!(renamed::carry_chain!(a + a over 1 limb), [2]);
}

//! Kernels that are `over` a type, and structs as rows.

use carry_chain::{Device, Field, InPlace, Integer, Row, Shared, carry_chain, kernel};

use crate::{assert_refused, batch};

carry_chain! { struct Fr mod bn254::Scalar over 8 limbs, montgomery }
carry_chain! { struct Gold mod goldilocks::Fq over 1 u64 limb, lazy }
carry_chain! { struct Bear mod babybear::Fq over 1 limb, montgomery, constant_time }
carry_chain! { struct Bear4 mod babybear::Fq over 1 limb, montgomery, adjoin a.pow(4) = 11 }
carry_chain! { struct Gold3 mod goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1 }
carry_chain! { struct Fq6 mod 103 over 1 limb, adjoin i.pow(2) = -1, adjoin v.pow(3) = 2 + i }
carry_chain! { struct U256 over 4 u64 limbs }
carry_chain! { struct I96 over 3 limbs, signed }

#[derive(Clone, Copy, Debug, PartialEq, Row)]
#[repr(C)]
struct Pair<F> {
    x: F,
    y: F,
}

#[derive(Clone, Copy, Debug, PartialEq, Row)]
#[repr(transparent)]
struct Amount(U256);

#[derive(Clone, Copy, Debug, PartialEq, Row)]
#[repr(C)]
struct Entry {
    key: I96,
    place: u32,
}

kernel! {
    fn axpy(a, x, y) = a * x + y over Fr;
    fn horner<F: Field>(a, x) = (a[1] * x + a[0]) * x - 3 over F, a: [_; 2];
    fn power<F: Field>(a, e) = (a.pow(e), a == 1) over F, e: 1, constant_time;
    fn scale(a, k) = a * k over Bear4, k: base;
    fn plain(a) = integer(a) over Fr;
    fn divide<T: Integer>(a, b) = (a / b, a % b, a < b) over T;
    fn square<T: carry_chain::Number>(a) = a * a over T;
    fn root<F: Field>(a) = a.sqrt() over F;
    fn swap(p) = [p[1], p[0] * p[1]] over Fr, p: [_; 2];
    fn add(a, b) = a + b over 4 u64 limbs;
    fn copy(a) = a over 4 limbs;
}

on_each_device!(
    a_kernel_is_over_a_declared_type,
    a_kernel_is_over_any_field,
    a_kernel_is_over_any_integer,
    a_struct_is_a_row,
);

fn values<T: carry_chain::Number>(seed: u64) -> Vec<T> {
    let spread = |[x, y]: [u32; 2]| T::from(x).pow_vartime(9u32) - T::from(y);
    batch::<2>(seed, 20).into_iter().map(spread).collect()
}

fn a_kernel_is_over_a_declared_type(device: &Device) {
    let a = Fr::parse("0x123456789abcdef0123456789abcdef");
    let x = values::<Fr>(1);
    let mut y = values::<Fr>(2);
    let wanted = Vec::from_iter(x.iter().zip(&y).map(|(&x, &y)| a * x + y));
    assert_eq!(axpy(device, Shared(a), &x, &y), Ok(wanted.clone()));
    axpy::launch(device, &mut y, Shared(a), &x, InPlace(0)).unwrap();
    assert_eq!(y, wanted);
    assert_eq!(plain(device, &[a]), Ok(vec![a.to_limbs()]));

    let z = Bear4::from_coefficients([1, 2, 3, 4].map(Bear::new));
    let k = Bear::new(77);
    assert_eq!(scale(device, &[z], Shared(k)), Ok(vec![z * k]));
    assert_refused(scale(device, &[z], &[Gold::ONE]), "`k` has rows of");

    carry_chain! { struct Local mod 97 over 1 limb }
    kernel! { fn negate(a) = -a over Local; }
    assert_eq!(negate(device, &[Local::ONE]), Ok(vec![Local::new(96)]));
}

fn a_kernel_is_over_any_field(device: &Device) {
    fn check<F: Field>(device: &Device, shift: F) {
        let x = Vec::from_iter(values::<F>(3).into_iter().map(|x| x + shift));
        let a = [x[0], x[1]];
        let wanted = x.iter().map(|&x| (a[1] * x + a[0]) * x - 3);
        assert_eq!(horner(device, Shared(a), &x), Ok(wanted.collect()));
    }
    check(device, Fr::ZERO);
    check(device, Gold::ZERO);
    check(device, Bear::ZERO);
    // An operand may be called as one of the type's generators is.
    check(device, Bear4::parse("[1, 2, 3, 4]"));
    check(device, Gold3::parse("[5, 6, 7]"));
    check(device, Fq6::parse("[1, 2, 3, 4, 5, 6]"));

    let found = power(device, &[Bear::new(3), Bear::ONE], Shared([4u32]));
    assert_eq!(
        found,
        Ok((vec![Bear::new(81), Bear::ONE], vec![false, true]))
    );
    assert_eq!(root(device, &[Bear::new(49)]), Ok(vec![Bear::new(7)]));
    assert_refused(root(device, &[Bear4::ONE]), "sqrt");
}

fn a_kernel_is_over_any_integer(device: &Device) {
    fn check<T: Integer>(device: &Device) {
        let a = values::<T>(4);
        let b = T::from(-1234567);
        let (quotients, remainders, are_less) = divide(device, &a, Shared(b)).unwrap();
        for (row, &a) in a.iter().enumerate() {
            assert_eq!((quotients[row], remainders[row]), a.div_rem(b));
            assert_eq!(are_less[row], a < b);
        }
        assert_eq!(square(device, &[b]), Ok(vec![b * b]));
    }
    check::<U256>(device);
    check::<I96>(device);
    assert_eq!(square(device, &[-Fr::ONE]), Ok(vec![Fr::ONE]));
}

fn a_struct_is_a_row(device: &Device) {
    let pair = |x, y| Pair {
        x: Fr::new(x),
        y: Fr::new(y),
    };
    let pairs = device.upload(&[pair(2, 3), pair(5, 7)]).unwrap();
    assert_eq!(swap(device, &pairs), Ok(vec![pair(3, 6), pair(7, 35)]));

    let amounts = [Amount(U256::MAX), Amount(U256::new(5))];
    let found = add(device, &amounts, Shared(amounts[1]));
    assert_eq!(found, Ok(vec![Amount(U256::new(4)), Amount(U256::new(10))]));

    let entry = Entry {
        key: I96::from(-2),
        place: 9,
    };
    let entries = device.upload(&[entry]).unwrap();
    let call = copy::kernel().on(device).operand("a", &entries);
    assert_eq!(call.run(), Ok(vec![entry]));
}

#[test]
fn a_struct_holds_what_its_fields_do() {
    let pair = Pair {
        x: Bear4::ONE,
        y: Bear4::ONE,
    };
    let device = Device::emulator();
    let call = swap::kernel().unwrap().on(&device);
    assert_refused(
        call.operand("p", std::slice::from_ref(&pair)).launch(),
        "which holds",
    );
}

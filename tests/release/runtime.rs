//! The types and functions of the features `runtime` and `build`.

use std::fmt::{Debug, Display};
use std::sync::Arc;

use carry_chain::cudarc::driver::CudaStream;
use carry_chain::{
    Buffer, Call, Device, Element, Error, ExpandError, Kernel, Launch, Module, Operand, Output,
    Results, Shared, binary, expand_cuda,
};

#[test]
fn types_have_their_traits() {
    fn handle<T: Clone + Debug + Send + Sync + 'static>() {}
    fn owner<T: Debug + Send + Sync + 'static>() {}
    fn error<T: std::error::Error + Clone + Send + Sync + 'static>() {}
    fn value<T: Copy + Debug>() {}
    fn shown<T: Debug>() {}
    fn compares<T: Eq>() {}
    fn named<T: Display + std::str::FromStr<Err = Error>>() {}
    handle::<Device>();
    handle::<Kernel>();
    named::<Device>();
    owner::<Buffer<[u32; 8]>>();
    owner::<Module>();
    error::<Error>();
    error::<ExpandError>();
    compares::<Error>();
    value::<Shared<[u32; 8]>>();
    shown::<Call<'_>>();
    shown::<Launch<'_>>();
    assert_eq!(Shared(3).0, 3);
}

#[test]
fn devices() {
    let _: fn() -> Device = Device::auto;
    let _: fn(Arc<CudaStream>) -> Result<Device, Error> = Device::from_stream;
    let device: Device = "emulator".parse().unwrap();
    let stream: Option<&Arc<CudaStream>> = device.stream();
    assert!(!device.is_gpu() && stream.is_none());
    assert_eq!(device.synchronize(), Ok(()));
    assert_eq!(Device::emulator().to_string(), "the emulator");
    assert!(matches!(Device::cuda(4096usize), Err(Error::NoGpu(_))));
    assert!(matches!("tpu".parse::<Device>(), Err(Error::Argument(_))));

    let zeros = device.zeros::<[u32; 2]>(3usize).unwrap();
    assert_eq!((zeros.len(), zeros.is_empty()), (3, false));
    assert_eq!(zeros.to_vec(), Ok(vec![[0; 2]; 3]));
    assert!(matches!(
        device.zeros::<u64>(usize::MAX),
        Err(Error::OutOfMemory(_))
    ));
}

/// Each method with nothing but the bounds that it was released with.
fn generic_call<'a, T: Element, R: Results>(
    call: Call<'a>,
    a: impl Operand<'a, T>,
    b: &[T],
    place: impl Output<'a, T>,
) -> Result<R, Error> {
    let call = call.operand("a", a).shared::<T>("b", b);
    call.output(place).unchecked().run::<R>()
}

#[test]
fn kernels_from_strings() -> Result<(), Error> {
    let (device, kernel) = (
        Device::emulator(),
        Kernel::new("b-a over 2 limbs,carry_out")?,
    );
    assert_eq!(kernel.spec(), "b - a over 2 limbs, carry_out");
    assert_eq!(kernel.operands().collect::<Vec<&str>>(), ["b", "a"]);

    let call = || {
        kernel
            .on(&device)
            .operand("a", &[[1u32, 0], [0, 2]])
            .shared("b", &[0u32, 1])
    };
    let (rows, borrows): (Vec<[u32; 2]>, Vec<bool>) = call().run()?;
    assert_eq!(
        (rows, borrows),
        (vec![[u32::MAX, 0], [0, u32::MAX]], vec![false, true])
    );
    let (flat, (borrows, ())): (Vec<u32>, (Buffer<bool>, ())) = call().run()?;
    assert_eq!((flat, borrows.len()), (vec![u32::MAX, 0, 0, u32::MAX], 2));

    let mut wide = [0u64];
    let borrows: Vec<bool> = generic_call(kernel.on(&device), &[1u64], &[3], &mut wide)?;
    assert_eq!((wide, borrows), ([2], vec![false]));

    // A literal with no suffix is an `i32`, and any type of a row's size will do.
    let (mut difference, mut borrow) = ([0i64], [false]);
    let call = kernel
        .on(&device)
        .operand("a", &[[5, 0]])
        .shared("b", &[[3u8, 0, 0, 0, 0, 0, 0, 0]]);
    call.output(&mut difference).output(&mut borrow).launch()?;
    assert_eq!((difference, borrow), ([-2], [true]));
    Ok(())
}

#[test]
fn faults_have_their_variants() -> Result<(), Error> {
    let (device, kernel) = (
        Device::emulator(),
        Kernel::new("a * a mod m over 1 limb, montgomery")?,
    );
    let run = |a: u32, m: u32| {
        let call = kernel.on(&device);
        call.operand("a", &[0, a])
            .operand("m", &[1, m])
            .run::<Vec<u32>>()
    };
    assert!(
        matches!(run(7, 7), Err(Error::NotReduced { operand, row: 1usize, .. }) if operand == "a")
    );
    assert!(matches!(run(0, 0), Err(Error::ZeroModulus { operand, row: 1, .. }) if operand == "m"));
    assert!(matches!(run(0, 8), Err(Error::EvenModulus { operand, row: 1, .. }) if operand == "m"));
    assert!(matches!(
        kernel.on(&device).launch(),
        Err(Error::Argument(_))
    ));
    assert!(matches!(Kernel::new("a +"), Err(Error::Spec(_))));
    assert!(matches!(device.load_ptx("{"), Err(Error::Load(_))));
    let _: [fn(String) -> Error; 3] = [Error::FaultyCompiler, Error::Run, Error::Tool];

    let special: Kernel = kernel.with_modulus::<u32>(&[u32::MAX])?;
    assert_eq!(special.operands().collect::<Vec<_>>(), ["a"]);
    assert_eq!(
        special.on(&device).shared("a", &[9u32]).run::<Vec<u32>>()?,
        [81]
    );
    Ok(())
}

/// `ptx` has result pointers, operand pointers and a count, one number a thread, for any block size.
#[test]
fn the_plain_module_can_be_launched_by_hand() -> Result<(), Error> {
    let ptx: String = Kernel::new("b - a over 4 limbs, carry_out")?.ptx()?;
    let module: Module = Device::emulator().load_ptx(&ptx)?;
    for grid in [None, Some(([2, 1, 1], [3, 1, 1]))] {
        let (mut d, mut borrows) = ([[9u32; 4]; 6], [true; 6]);
        let launch: Launch<'_> = module
            .launch("carry_chain")
            .output(&mut d)
            .output(&mut borrows);
        let launch = launch
            .input(&[[3u32; 4]; 5])
            .input(&[[1u32; 4]; 5])
            .value(5u64)
            .shared_memory(0u32);
        // SAFETY: these are its parameters, each with at least 5 rows.
        unsafe {
            match grid {
                None => launch.run(5usize),
                Some((blocks, threads)) => launch.run_grid(blocks, threads),
            }
        }?;
        assert_eq!(
            (&d[4..], &borrows[4..]),
            (&[[2; 4], [9; 4]][..], &[false, true][..])
        );
    }
    Ok(())
}

#[test]
#[allow(clippy::type_complexity)]
fn machine_code() {
    let _: unsafe fn(&Device, &[u8]) -> Result<Module, Error> = Device::load_binary;
    let _: unsafe fn(&Kernel, &Device, &[u8]) -> Result<(), Error> = Kernel::use_binary;
    let _: fn(&str, &str) -> Result<Vec<u8>, Error> = binary::cubin;
    let _: fn(&str, &[&str]) -> Result<Vec<u8>, Error> = binary::fatbin;
    let kernel = Kernel::new("a - b over 1 limb").unwrap();
    let ptx: String = kernel.ptx_for_binary(&["b"]).unwrap();
    assert!(ptx.contains(".entry carry_chain("));
    assert!(matches!(binary::cubin(&ptx, "90"), Err(Error::Argument(_))));
}

#[test]
fn cuda_source_keeps_its_lines() {
    let expand: fn(&str, &str) -> Result<String, ExpandError> = expand_cuda;
    let source = "first\ncarry_chain!< d, _ = a - b\n over 2 limbs, carry_out >;\nlast";
    let expanded = expand(source, "k.cu").unwrap();
    // What a compiler numbers from 1.
    let numbered = expanded
        .split_once("#line 1 \"k.cu\"\n")
        .map_or(&*expanded, |(_, rest)| rest);
    let lines: Vec<_> = numbered.lines().collect();
    assert_eq!((lines[0], &lines[3..]), ("first", &["last"][..]));
    assert!(expanded.contains("asm") && !expanded.contains("carry_chain!<"));
    let fault = expand("\ncarry_chain!< d = a - over 2 limbs >;", "k.cu").unwrap_err();
    assert!(fault.to_string().contains("k.cu:2:"), "{fault}");
}

#[test]
#[cfg(feature = "build")]
fn kernel_crates() {
    use carry_chain::build::KernelCrate;
    use std::path::{Path, PathBuf};

    let _: fn(&KernelCrate, &str) -> Result<PathBuf, Error> = KernelCrate::compile;
    let _: KernelCrate = KernelCrate::new(Path::new("kernel")).allow_stable().clone();
    let refused = KernelCrate::new("kernel")
        .target("90")
        .compile("kernel.ptx");
    assert!(matches!(refused, Err(Error::Argument(_))));
}

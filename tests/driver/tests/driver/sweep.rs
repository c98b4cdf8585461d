//! Random specs on buffers. The tests that the runtime gives each kernel and comparison must raise no
//! false alarm, and a GPU's range check must find what the host's does.

use carry_chain::cudarc::driver::DevicePtr;
use carry_chain::{Device, Error, Kernel};
use carry_chain_runtime::untyped::{Location, Pointer, RawOperand, Settings};
use carry_chain_testkit::Random;
use carry_chain_testkit::sweep::Case;

use crate::with_stand_in;

/// Runs the case with `arrays`, which are its results and then its operands. Each operand is
/// uploaded first if `is_uploaded` says so.
fn run(
    case: &Case,
    kernel: &Kernel,
    device: &Device,
    arrays: &mut [Vec<u8>],
    mut is_uploaded: impl FnMut() -> bool,
) -> Result<(), Error> {
    let stream = device.stream().unwrap();
    let on_the_host = |bytes: &mut Vec<u8>| Pointer {
        address: bytes.as_mut_ptr().expose_provenance(),
        size: bytes.len(),
        location: Location::Host,
    };
    let (results, operands) = arrays.split_at_mut(case.launch.results.len());
    let mut uploads = Vec::new();
    let mut raw = Vec::new();
    for (bytes, &is_shared) in operands.iter_mut().zip(&case.launch.shared) {
        let mut pointer = on_the_host(bytes);
        if is_uploaded() {
            let (address, _) = uploads
                .push_mut(stream.clone_htod(bytes).unwrap())
                .device_ptr(stream);
            pointer = Pointer::locate(address as usize, bytes.len(), "an operand")?;
        }
        raw.push(RawOperand { pointer, is_shared });
    }
    let results = Vec::from_iter(results.iter_mut().map(on_the_host));
    // SAFETY: the memory is where the pointers say, and outlives a call whose results are on the host.
    unsafe { kernel.run_raw(device, &raw, &results, &Settings::default()) }
}

fn sweep(seeds: std::ops::Range<u64>) {
    let device = Device::cuda(0).unwrap();
    let mut refusals = 0;
    for seed in seeds {
        let mut case = Case::draw(seed);
        case.launch.misalignment = 0;
        case.rows.truncate(9);
        let kernel = Kernel::new(&case.spec.text).unwrap();
        let mut arrays = case.launch.arrays(&case.rows);
        let outcome = run(&case, &kernel, &device, &mut arrays, || true);
        let answers = outcome.map(|()| case.launch.answers(arrays.clone(), case.rows.len()));
        assert_eq!(case.fault(answers), None);
        assert!(!kernel.schedules_in_use(&device).concat().contains("at -O"));

        // Spoils one residue.
        let random = &mut Random::new(seed);
        let residues = case
            .spec
            .operands
            .iter()
            .enumerate()
            .filter(|(_, operand)| operand.is_residue);
        let residues = Vec::from_iter(residues.map(|(index, _)| index));
        if residues.is_empty() {
            continue;
        }
        let operand = random.pick(&residues);
        let size = kernel.operand_columns()[operand].scalar_size();
        let bytes = &mut arrays[case.launch.results.len() + operand];
        let start = size * random.below(bytes.len() / size);
        bytes[start..start + size].fill(0xff);
        let on_the_host = run(&case, &kernel, &device, &mut arrays, || false);
        let anywhere = run(&case, &kernel, &device, &mut arrays, || random.below(4) > 0);
        assert_eq!(anywhere, on_the_host, "{}", case.spec.text);
        refusals += usize::from(on_the_host.is_err());
    }
    assert!(refusals > 10, "{refusals}");
}

#[test]
fn stand_in() {
    with_stand_in(
        || sweep(20_000..20_060),
        |log| {
            let alarm = log
                .lines()
                .find(|line| line.contains("carry-chain: ") || line.contains("RACE"));
            assert_eq!(alarm, None);
        },
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_0() {
    sweep(20_000..20_060);
}

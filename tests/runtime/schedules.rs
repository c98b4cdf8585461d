//! Which code a launcher runs for a count of rows.

use carry_chain::{Device, Kernel};
use carry_chain_compiler::machine::Machine;

/// The line of a module's heading that gives its schedule.
fn schedule_for(kernel: &Kernel, rows: usize) -> String {
    let module = kernel
        .launcher_ptx(&[], Machine::new(90), Some(rows))
        .unwrap();
    module
        .lines()
        .find_map(|line| line.split_once("schedule: "))
        .unwrap()
        .1
        .into()
}

#[test]
fn a_call_runs_the_module_that_is_printed_for_its_rows() {
    let kernel = Kernel::new("a * b mod m over 64 limbs, montgomery").unwrap();
    let [small, large] = [3, 1 << 24].map(|rows| schedule_for(&kernel, rows));
    assert_ne!(small, large);
    for (plan_for, wanted) in [(None, small), (Some(1 << 24), large)] {
        let device = Device::emulator();
        let call = kernel.on(&device).plan_for(plan_for);
        let call = call
            .operand("a", &[[0u32; 64]; 3])
            .operand("b", &[[0u32; 64]; 3]);
        call.operand("m", &[[1u32; 64]; 3])
            .run::<Vec<u32>>()
            .unwrap();
        assert_eq!(kernel.schedules_in_use(&device), [wanted]);
    }
}

#[test]
fn code_that_is_nearly_as_fast_is_not_compiled_again() {
    let (device, kernel) = (
        Device::emulator(),
        Kernel::new("a + b over 64 limbs").unwrap(),
    );
    let large = schedule_for(&kernel, 1 << 24);
    assert_ne!(
        schedule_for(&kernel, 1),
        large,
        "the test needs two schedules"
    );
    for plan_for in [Some(1 << 24), None] {
        let call = kernel.on(&device).plan_for(plan_for);
        call.operand("a", &[[1u32; 64]])
            .operand("b", &[[1u32; 64]])
            .run::<Vec<u32>>()
            .unwrap();
    }
    assert_eq!(kernel.schedules_in_use(&device), [large]);
}

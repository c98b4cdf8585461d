//! Formulas of every kind against the reference meaning, as a launcher runs them and in every schedule.

use carry_chain::{Device, Kernel};
use carry_chain_compiler::kernel::across::plan::{Argument, Planner, Stage};
use carry_chain_compiler::machine::{BLOCK, Machine};
use carry_chain_compiler::{kernel as generate, schedule};
use carry_chain_ptx::emulator::{self, Buffer, Launch, Options, Program};
use carry_chain_runtime::untyped::{Bytes, Input, Settings, Sink};
use carry_chain_syntax::{Batch, Spec};
use carry_chain_testkit::{Random, operands};
use num_bigint::BigUint;

on_each_device!(
    each_formula_means_what_the_reference_says,
    any_inverse_may_be_shared
);

const GROUPS: usize = 5;
const ENTRIES: usize = 7;

/// Between them they take one thread, lanes and the tensor cores, and states of every kind.
const FORMULAS: [&str; 17] = [
    "sum(a * b) mod bn254::Scalar over 8 limbs, montgomery",
    "(sum(a * b), product(a + 1)) mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11",
    "product(a | 1) over 3 limbs",
    "sum(a - b) over 70 limbs, signed, carry_out",
    "(running_sum(a), a ^ b) over 40 limbs",
    "running_product(a + 2) mod bls12_381::Fq over 12 limbs, montgomery",
    "running_sum(a * a) mod m over 20 limbs",
    "product(c) mod m over 32 limbs, by k",
    "product(c + 1) mod m over 16 limbs, montgomery",
    "(sum(a), sum(residue(k))) mod goldilocks::Fq over 2 limbs, by k",
    "{ fn best(x, y) = if y.0 > x.0 { y } else { x }; reduce((a, b, true), best, (0, 0, false)) } over 3 limbs",
    "{ fn last(x, y) = if y.1 { y } else { x }; scan((a, c), last, (0, false)) } over 33 limbs, c: bool",
    "sum(t[u[i % 7] % 7][1] * a) mod bn254::Fq over 8 limbs, montgomery, t: [[_; 2]], u: [u32], i: u32, by k",
    "(t[i % t.len()] * a, c[i % 7]) over 48 limbs, t: [_], c: [bool], i: u32",
    "{ fn add(x, y) = if rare(x == y) { 2 * x } else { x + y }; reduce(a, add, 0) } mod bn254::Fq over 8 limbs, by k",
    "{ let mut x = a; for j in 0..n % 8 { x += t[j]; } x } over 48 limbs, t: [_], n: u32",
    "if rare(a < b) { (a / (b | 1), a % (b | 1) == 0, b - a * a) } else { (a + b, true, a % (b | 1)) } over 40 limbs",
];

fn each_formula_means_what_the_reference_says(device: &Device) {
    let random = &mut Random::new(5);
    for text in FORMULAS {
        let kernel = Kernel::new(text).unwrap();
        let lengths = if device.is_gpu() {
            [0, 3, 5000]
        } else {
            [0, 3, 141]
        };
        for (rows, plan_for) in lengths.into_iter().zip([1, 1, 1 << 24]) {
            let operands = &draw(kernel.parsed(), rows, random);
            let batch = Batch {
                rows,
                groups: GROUPS,
                operands,
            };
            let wanted = kernel.parsed().evaluate_batch(batch).unwrap();
            let found = run(&kernel, device, batch, plan_for);
            assert!(
                found == wanted,
                "{text}, {rows} rows: {:?}",
                kernel.schedules_in_use(device)
            );
        }
    }
}

/// The values of each operand, as the reference takes them.
fn draw(spec: &Spec, count: usize, random: &mut Random) -> Vec<Vec<BigUint>> {
    let indices = 0..spec.operands.len();
    let is_one = |index: usize| spec.must_be_shared(index) && !spec.operands[index].is_table;
    let shared = Vec::from_iter(indices.clone().map(is_one));
    let rows = operands::rows(spec, &shared, count.max(ENTRIES), random);
    let column = |index: usize| {
        let values = rows.iter().map(|row| row[index].clone());
        match spec.operands[index].is_table {
            true => values.take(ENTRIES).collect(),
            false if shared[index] => values.take(1).collect(),
            false if spec.key() == Some(index) => values.take(count).map(|x| x % GROUPS).collect(),
            false => values.take(count).collect(),
        }
    };
    indices.map(column).collect()
}

fn any_inverse_may_be_shared(device: &Device) {
    let random = &mut Random::new(7);
    for text in [
        "(a.inv() + b, b * (a + b).inv()) mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11",
        "(a.inv() + 1).inv() mod bn254::Fq over 8 limbs, montgomery",
    ] {
        let kernel = Kernel::new(text).unwrap();
        let batch = Batch {
            rows: 300,
            groups: 0,
            operands: &draw(kernel.parsed(), 300, random),
        };
        let wanted = kernel.parsed().evaluate_batch(batch).unwrap();
        assert!(run(&kernel, device, batch, 1 << 24) == wanted, "{text}");
        assert!(
            kernel.schedules_in_use(device)[0].contains("share an inversion"),
            "{text}"
        );
    }
}

#[test]
fn every_schedule_that_is_offered_is_right() {
    let random = &mut Random::new(9);
    let mut tried = Vec::new();
    for (text, aligned) in FORMULAS.into_iter().zip([true, false].into_iter().cycle()) {
        let kernel = Kernel::new(text).unwrap();
        let spec = kernel.parsed();
        if spec.across.is_none() {
            continue;
        }
        let rows = 150;
        let mut operands = draw(spec, rows, random);
        let modulus = kernel.position("m").ok();
        if let Some(modulus) = modulus {
            operands[modulus][0].set_bit(0, true);
        }
        let batch = Batch {
            rows,
            groups: GROUPS,
            operands: &operands,
        };
        let wanted = spec.evaluate_batch(batch).unwrap();
        let layout = schedule::Batch {
            aligned,
            odd_modulus: modulus.is_some(),
            ..schedule::Batch::on(Machine::new(90))
        };
        for schedule in generate::offered(spec, &layout)
            .unwrap()
            .into_iter()
            .flatten()
        {
            let module = generate::map(spec, "k", &layout, schedule).unwrap();
            let mut arrays = Arrays::new(&kernel, batch);
            arrays.emulate(spec, &module.ptx, &module.across.unwrap(), batch);
            assert!(arrays.answers(spec) == wanted, "{text}: {schedule}");
            tried.push(schedule.to_string());
        }
    }
    for words in [
        "4 rows a thread",
        "teams of 32",
        "2 lanes",
        "32 lanes",
        "reduced on the tensor",
    ] {
        assert!(
            tried.iter().any(|each| each.contains(words)),
            "{words}: {tried:?}"
        );
    }
}

fn run(kernel: &Kernel, device: &Device, batch: Batch, plan_for: usize) -> Vec<Vec<BigUint>> {
    let spec = kernel.parsed();
    let mut arrays = Arrays::new(kernel, batch);
    let inputs = (arrays.operands.iter().enumerate())
        .map(|(index, bytes)| Input::new(Bytes::Host(bytes), spec.must_be_shared(index)));
    let sinks = arrays.results.iter_mut().map(|bytes| Sink::Host(bytes));
    let settings = Settings {
        plan_for: Some(plan_for),
        ..Settings::default()
    };
    let outcome = kernel.run_untyped(device, inputs.collect(), sinks.collect(), &settings);
    outcome.unwrap_or_else(|error| panic!("{}: {error}", spec.text));
    arrays.answers(spec)
}

/// A batch as bytes.
struct Arrays {
    operands: Vec<Vec<u8>>,
    results: Vec<Vec<u8>>,
    result_rows: usize,
}

impl Arrays {
    fn new(kernel: &Kernel, batch: Batch) -> Self {
        let mut operands = Vec::new();
        for (values, column) in batch.operands.iter().zip(kernel.operand_columns()) {
            let mut bytes = Vec::new();
            for (row, value) in (1..).zip(values) {
                bytes.extend(value.to_bytes_le());
                bytes.resize(row * column.size(), 0);
            }
            operands.push(bytes);
        }
        let groups = kernel.parsed().key().map(|_| batch.groups);
        let result_rows = kernel.result_rows(batch.rows, groups).unwrap();
        let columns = kernel.result_columns().iter();
        Self {
            operands,
            results: Vec::from_iter(columns.map(|column| vec![0xa5; result_rows * column.size()])),
            result_rows,
        }
    }

    /// Follows the plan for a GPU of three blocks, with scratch memory that is not zero at first.
    fn emulate(&mut self, spec: &Spec, ptx: &str, planner: &Planner, batch: Batch) {
        let program = Program::load(ptx, Options::default()).unwrap();
        let plan = planner.plan(Stage::Whole, batch.rows, batch.groups, 3);
        let buffer = |bytes: &Vec<u8>| Buffer::from_bytes(bytes).unwrap();
        let operands = Vec::from_iter(self.operands.iter().map(buffer));
        let results = Vec::from_iter(self.results.iter().map(buffer));
        let scratch = Vec::from_iter(plan.scratch.iter().map(|&size| buffer(&vec![0x5a; size])));
        for launch in &plan.launches {
            let arguments = launch.arguments.iter().map(|argument| match *argument {
                Argument::Result(index) => emulator::Argument::Buffer(&results[index]),
                Argument::Operand(index) => emulator::Argument::Buffer(&operands[index]),
                Argument::Scratch(index) => emulator::Argument::Buffer(&scratch[index]),
                Argument::Length(_) => emulator::Argument::U64(ENTRIES as u64),
                Argument::Number(number) => emulator::Argument::U64(number as u64),
            });
            let shape = Launch {
                grid: [launch.blocks as u32, 1, 1],
                block: [BLOCK, 1, 1],
                shared_bytes: planner.shared_bytes(launch.role) as u32,
            };
            let entry = program.kernel(&launch.role.entry("k")).unwrap();
            let outcome = entry.launch(shape, &Vec::from_iter(arguments));
            outcome.unwrap_or_else(|error| panic!("{}: {error}", spec.text));
        }
        for (bytes, buffer) in self.results.iter_mut().zip(&results) {
            buffer.read(0, bytes);
        }
    }

    fn answers(&self, spec: &Spec) -> Vec<Vec<BigUint>> {
        let columns = spec.result_columns();
        let mut rows = vec![Vec::new(); self.result_rows];
        for (bytes, column) in self.results.iter().zip(&columns) {
            for (row, value) in rows.iter_mut().zip(bytes.chunks(column.size())) {
                row.push(BigUint::from_bytes_le(value));
            }
        }
        rows
    }
}

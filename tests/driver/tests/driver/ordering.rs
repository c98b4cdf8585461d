//! Launches beside a program's own cudarc context, streams and memory.

use std::sync::Arc;

use carry_chain::cudarc::driver::{CudaContext, CudaSlice, CudaStream};
use carry_chain::{Buffer, Device, Module, Shared, kernel};

use crate::{has_stand_in, marked, part, with_stand_in};

kernel! { fn add(a, b) = a + b over 1 limb; }

const ROWS: usize = 1000;
type Row = [u32; 1];

/// Takes a tenth of a second.
const SPIN: &str = "
.version 4.0
.target sm_50
.address_size 64
.visible .entry spin()
{
    .reg .u64 %end, %now;
    .reg .pred %is_early;
    mov.u64 %end, %globaltimer;
    add.u64 %end, %end, 100000000;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %is_early, %now, %end;
    @%is_early bra again;
    ret;
}";

/// A stream that can be kept busy, so that a GPU loses whatever race there is.
struct Queue {
    stream: Arc<CudaStream>,
    spin: Option<Module>,
}

impl Queue {
    fn new(stream: Arc<CudaStream>) -> Self {
        let load = || {
            Device::from_stream(stream.clone())
                .unwrap()
                .load_ptx(SPIN)
                .unwrap()
        };
        let spin = (!has_stand_in()).then(load);
        let queue = Self { stream, spin };
        // The first launch of a kernel may wait for the whole GPU.
        queue.hold();
        queue
    }

    fn hold(&self) {
        if let Some(module) = &self.spin {
            // SAFETY: it has no parameters, and touches no memory.
            unsafe { module.launch("spin").run(1) }.unwrap();
        }
    }

    #[track_caller]
    fn assert_holds(&self, memory: &CudaSlice<Row>, value: u32) {
        assert_all(&self.stream.clone_dtoh(memory).unwrap(), value);
    }
}

#[track_caller]
fn assert_all(rows: &[Row], value: u32) {
    let wrong = rows.iter().filter(|row| row[0] != value).count();
    assert!(
        rows.len() == ROWS && wrong == 0,
        "{wrong} rows are not {value}; the first is {:?}",
        rows[0]
    );
}

/// A device and a program's own streams, with nothing left to compile and nothing running.
struct Scene {
    device: Device,
    ours: Queue,
    theirs: Queue,
    third: Queue,
    ones: Buffer<Row>,
    sums: Buffer<Row>,
    /// The program's own.
    fives: CudaSlice<Row>,
    zeros: CudaSlice<Row>,
}

impl Scene {
    fn new() -> Self {
        let context = CudaContext::new(0).unwrap();
        Self::with(
            Device::cuda(0).unwrap(),
            [(); 2].map(|()| context.new_stream().unwrap()),
        )
    }

    fn with(device: Device, streams: [Arc<CudaStream>; 2]) -> Self {
        let [theirs, third] = streams.map(Queue::new);
        let ones = device.upload(&[[1]; ROWS]).unwrap();
        let fives = theirs.stream.clone_htod(&[[5]; ROWS]).unwrap();
        let mut zeros = theirs.stream.clone_dtod(&fives).unwrap();
        theirs.stream.memset_zeros(&mut zeros).unwrap();
        let ours = Queue::new(device.stream().unwrap().clone());
        let sums = add::on_device(&device, &ones, &ones).unwrap();
        ours.stream.context().synchronize().unwrap();
        Self {
            device,
            ours,
            theirs,
            third,
            ones,
            sums,
            fives,
            zeros,
        }
    }
}

on_each_driver!(
    we_read_after_their_write,
    they_read_after_our_write,
    a_third_stream_reads_after_our_write,
    they_overwrite_and_free_after_our_read,
    an_earlier_reader_is_not_forgotten,
    their_default_stream_is_ordered_with_another_of_ours,
    pieces_from_the_host_are_ordered_too,
    an_upload_has_read_pinned_memory_when_it_returns,
    a_lent_buffer_is_ordered_both_ways,
    shared_values_are_not_overwritten_early,
);

fn we_read_after_their_write() {
    let mut it = Scene::new();
    it.theirs.hold();
    it.theirs
        .stream
        .memcpy_dtod(&it.fives, &mut it.zeros)
        .unwrap();
    add::launch(&it.device, &mut it.sums, &it.zeros, &it.ones).unwrap();
    assert_all(&it.sums.to_vec().unwrap(), 6);
}

fn they_read_after_our_write() {
    let mut it = Scene::new();
    it.ours.hold();
    add::launch(&it.device, &mut it.zeros, &it.ones, &it.ones).unwrap();
    it.theirs.assert_holds(&it.zeros, 2);
}

fn a_third_stream_reads_after_our_write() {
    let mut it = Scene::new();
    it.ours.hold();
    add::launch(&it.device, &mut it.zeros.slice_mut(..), &it.ones, &it.ones).unwrap();
    it.third.assert_holds(&it.zeros, 2);
}

fn they_overwrite_and_free_after_our_read() {
    let mut it = Scene::new();
    it.ours.hold();
    add::launch(&it.device, &mut it.sums, &it.fives, &it.ones).unwrap();
    it.third.stream.memset_zeros(&mut it.fives).unwrap();
    drop(it.fives);
    assert_all(&it.sums.to_vec().unwrap(), 6);
}

/// cudarc keeps one event for all of a slice's readers.
fn an_earlier_reader_is_not_forgotten() {
    let mut it = Scene::new();
    it.third.hold();
    it.third
        .stream
        .memcpy_dtod(&it.fives, &mut it.zeros)
        .unwrap();
    add::launch(&it.device, &mut it.sums, &it.fives, &it.ones).unwrap();
    it.device.synchronize().unwrap();
    it.theirs.stream.memset_zeros(&mut it.fives).unwrap();
    it.third.assert_holds(&it.zeros, 5);
}

/// A context with one stream records no events at all.
fn their_default_stream_is_ordered_with_another_of_ours() {
    let [own, other] = [(); 2].map(|()| CudaContext::new(0).unwrap());
    let device = Device::from_stream(other.new_stream().unwrap()).unwrap();
    let mut it = Scene::with(device, [(); 2].map(|()| own.default_stream()));
    it.theirs.hold();
    it.theirs
        .stream
        .memcpy_dtod(&it.fives, &mut it.zeros)
        .unwrap();
    add::launch(&it.device, &mut it.fives, &it.zeros, &it.ones).unwrap();
    it.theirs.assert_holds(&it.fives, 6);
}

fn pieces_from_the_host_are_ordered_too() {
    let [own, other] = [(); 2].map(|()| CudaContext::new(0).unwrap());
    let device = Device::from_stream(other.new_stream().unwrap()).unwrap();
    let mut it = Scene::with(device, [(); 2].map(|()| own.default_stream()));
    assert_all(&add(&it.device, &it.ones, &[[2]; ROWS]).unwrap(), 3);
    it.theirs.hold();
    it.theirs
        .stream
        .memcpy_dtod(&it.fives, &mut it.zeros)
        .unwrap();
    assert_all(&add(&it.device, &it.zeros, &[[2]; ROWS]).unwrap(), 7);
}

fn an_upload_has_read_pinned_memory_when_it_returns() {
    let it = Scene::new();
    // SAFETY: it is filled before it is read.
    let mut pinned = unsafe { it.theirs.stream.context().alloc_pinned::<Row>(ROWS) }.unwrap();
    let rows = pinned.as_mut_slice().unwrap();
    rows.fill([7]);
    it.ours.hold();
    let buffer = it.device.upload(rows).unwrap();
    rows.fill([8]);
    assert_all(&buffer.to_vec().unwrap(), 7);
}

fn a_lent_buffer_is_ordered_both_ways() {
    let mut it = Scene::new();
    let (theirs, third) = (&it.theirs.stream, &it.third.stream);
    it.ours.hold();
    add::launch(&it.device, &mut it.sums, &it.fives, &it.ones).unwrap();
    let copied = it
        .sums
        .lend(theirs, |sums| third.memcpy_dtod(sums, &mut it.zeros));
    copied.unwrap().unwrap();
    it.third.assert_holds(&it.zeros, 6);

    it.third.hold();
    let copied = it
        .sums
        .lend_mut(theirs, |sums| third.memcpy_dtod(&it.fives, sums));
    copied.unwrap().unwrap();
    assert_all(&it.sums.to_vec().unwrap(), 5);
}

/// There are more values than a device keeps, and some come round again.
fn shared_values_are_not_overwritten_early() {
    let it = Scene::new();
    add::on_device(&it.device, &it.ones, Shared([0])).unwrap();
    it.ours.hold();
    let values = (0..40).chain([39, 30, 0]);
    let sum = |value| add::on_device(&it.device, &it.ones, Shared([value])).unwrap();
    for (sums, value) in Vec::from_iter(values.clone().map(sum)).iter().zip(values) {
        assert_all(&sums.to_vec().unwrap(), value + 1);
    }
}

#[test]
fn a_launch_on_device_memory_does_not_make_the_host_wait() {
    let work = || {
        let mut it = Scene::new();
        for (name, value) in [("first", 1), ("second", 2)] {
            marked(name, || {
                add::launch(&it.device, &mut it.zeros, &it.fives, Shared([value])).unwrap()
            });
        }
    };
    with_stand_in(work, |log| {
        let launch = part(log, "second");
        assert!(
            launch.contains("launch add") && !launch.contains("host: wait"),
            "{launch}"
        );
    });
}

#[test]
fn a_repeated_launch_on_buffers_is_all_that_is_queued() {
    let work = || {
        let mut it = Scene::new();
        for name in ["first", "second"] {
            marked(name, || {
                add::launch(&it.device, &mut it.sums, &it.ones, Shared([7])).unwrap()
            });
        }
    };
    with_stand_in(work, |log| {
        let lines = Vec::from_iter(part(log, "second").trim().lines());
        assert!(
            matches!(lines[..], [line] if line.contains("launch add")),
            "{lines:?}"
        );
    });
}

#[test]
fn the_stand_in_sees_a_race() {
    let work = || {
        let [own, other] = [(); 2].map(|()| CudaContext::new(0).unwrap());
        let stream = other.new_stream().unwrap();
        let memory = own.default_stream().alloc_zeros::<u32>(1).unwrap();
        stream.clone_dtoh(&memory).unwrap();
    };
    with_stand_in(work, |log| {
        assert!(log.contains("RACE with `write 4 bytes"), "{log}")
    });
}

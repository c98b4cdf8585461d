//! Threads and GPUs, each with a context or a default stream of its own.

use std::thread;

use carry_chain::cudarc::driver::{CudaContext, result};
use carry_chain::{Device, kernel};

use crate::with_stand_in;

kernel! { fn add(a, b) = a + b over 4 limbs; }

const ROWS: [[u32; 4]; 10] = [[1, 2, 3, 4]; 10];
const DOUBLED: [[u32; 4]; 10] = [[2, 4, 6, 8]; 10];

on_each_driver!(
    a_buffer_is_dropped_on_a_new_thread,
    the_per_thread_stream_serves_every_thread,
    a_slice_of_the_per_thread_stream_is_read_on_another_thread,
);

fn a_buffer_is_dropped_on_a_new_thread() {
    let device = Device::cuda(0).unwrap();
    let a = device.upload(&ROWS).unwrap();
    let sums = add::on_device(&device, &a, &a).unwrap();
    thread::spawn(move || drop(sums)).join().unwrap();
    assert_eq!(add(&device, &a, &a).unwrap(), DOUBLED);
}

fn the_per_thread_stream_serves_every_thread() {
    let stream = CudaContext::new(0).unwrap().per_thread_stream();
    let device = Device::from_stream(stream).unwrap();
    let a = device.upload(&ROWS).unwrap();
    let sums = add::on_device(&device, &a, &a).unwrap();
    let fetched = thread::spawn(move || sums.to_vec()).join().unwrap();
    assert_eq!(fetched.unwrap(), DOUBLED);
}

fn a_slice_of_the_per_thread_stream_is_read_on_another_thread() {
    let [ours, theirs] = [(); 2].map(|()| CudaContext::new(0).unwrap());
    let device = Device::from_stream(ours.new_stream().unwrap()).unwrap();
    add::on_device(&device, &ROWS, &ROWS).unwrap();
    let a = theirs.per_thread_stream().clone_htod(&ROWS).unwrap();
    let sums = thread::scope(|scope| scope.spawn(|| add::on_device(&device, &a, &a)).join());
    assert_eq!(sums.unwrap().unwrap().to_vec().unwrap(), DOUBLED);
}

#[test]
fn a_buffer_is_freed_on_its_own_gpu_and_the_current_one_stays() {
    let work = || {
        let [first, second] = [0, 1].map(|ordinal| Device::cuda(ordinal).unwrap());
        let [a, b] = [&first, &second].map(|device| device.upload(&ROWS).unwrap());
        add::on_device(&second, &b, &b).unwrap();
        let x = add::on_device(&first, &a, &a).unwrap();
        let y = add::on_device(&second, &b, &b).unwrap();
        let current = result::ctx::get_current();
        drop(a);
        assert_eq!(result::ctx::get_current(), current);
        assert!(x.to_vec().unwrap() == DOUBLED && y.to_vec().unwrap() == DOUBLED);
    };
    with_stand_in(work, |log| assert!(!log.contains("RACE"), "{log}"));
}

#[test]
fn nothing_stays_allocated_after_a_device_and_its_buffers() {
    let work = || {
        let context = CudaContext::new(0).unwrap();
        let device = Device::cuda(0).unwrap();
        let sums = add::on_device(&device, &ROWS, &ROWS).unwrap();
        thread::spawn(move || drop((device, sums))).join().unwrap();
        let (free, total) = context.mem_get_info().unwrap();
        assert_eq!(free, total);
    };
    with_stand_in(work, |_| ());
}

#[test]
fn the_stand_in_sees_a_slice_that_is_freed_on_the_wrong_gpu() {
    let work = || {
        let [first, second] = [0, 1].map(|ordinal| CudaContext::new(ordinal).unwrap());
        let memory = first.default_stream().alloc_zeros::<u32>(1).unwrap();
        second.bind_to_thread().unwrap();
        drop(memory);
    };
    with_stand_in(work, |log| assert!(log.contains("RACE"), "{log}"));
}

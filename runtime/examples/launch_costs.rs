//! Measures what the runtime adds to a kernel: `cargo run --release -p carry-chain-runtime --example launch_costs`.
//!
//! Times are medians by the host's clock, up to the end of the GPU's work. Without a GPU it runs a
//! few rows on the emulator, whose times mean nothing.

use std::time::Instant;

use carry_chain_runtime::{Buffer, Device, Error, Kernel};

const SUMS: [(&str, usize); 4] = [
    ("a + b mod babybear::Fq over 1 limb", 1),
    ("a + b mod bn254::Fq over 8 limbs", 8),
    ("a + b mod m over 8 limbs", 8),
    ("a + b mod m over 64 limbs", 64),
];

/// What takes longest to compile, with the limbs of each operand.
const FIRST_CALLS: [(&str, usize); 4] = [
    ("a.pow(e) mod m over 64 limbs", 64),
    ("a.pow(e) mod m over 256 limbs", 256),
    ("a.inv() mod m over 256 limbs", 256),
    (
        "a * b mod bn254::Fq over 8 limbs, montgomery, \
         adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i, adjoin w.pow(2) = v",
        96,
    ),
];

fn main() -> Result<(), Error> {
    let device = Device::auto();
    let large = if device.is_gpu() { 1 << 27 } else { 1 << 12 };
    println!("Microseconds on buffers. `queued` is the host's time alone, for a default call.");
    println!(
        "{:<36}{:>10}{:>11}{:>11}{:>11}{:>11}",
        "", "rows", "unchecked", "default", "checked", "queued"
    );
    for (spec, limbs) in SUMS {
        for rows in [256, large / limbs] {
            on_buffers(&device, spec, limbs, rows)?;
        }
    }
    println!("\nFrom slices on the host to a slice on the host, with checks.");
    for rows in [256, large / 512, large / 8] {
        on_the_host(&device, rows)?;
    }
    if device.is_gpu() {
        println!("\nOne row. Set CUDA_CACHE_DISABLE=1, or the driver may have compiled it before.");
        for (spec, limbs) in FIRST_CALLS {
            first_call(&device, spec, limbs)?;
        }
    }
    Ok(())
}

/// The median time of `work`, in microseconds, after a run to warm up. `prepare` is not timed.
fn median<T>(
    device: &Device,
    state: &mut T,
    prepare: impl Fn(&mut T) -> Result<(), Error>,
    work: impl Fn(&mut T) -> Result<(), Error>,
) -> Result<f64, Error> {
    let mut times = Vec::new();
    for _ in 0..22 {
        prepare(state)?;
        device.synchronize()?;
        let start = Instant::now();
        work(state)?;
        times.push(start.elapsed().as_secs_f64() * 1e6);
    }
    times[1..].sort_by(f64::total_cmp);
    Ok(times[11])
}

/// Limbs that look random, and are small enough to be a residue of each modulus here.
fn residues(count: usize) -> Vec<u32> {
    (0..count as u32)
        .map(|index| index.wrapping_mul(0x9e37_79b9) >> 3)
        .collect()
}

struct Buffers {
    a: Buffer<u32>,
    b: Buffer<u32>,
    moduli: Buffer<u32>,
    sums: Buffer<u32>,
}

fn on_buffers(device: &Device, spec: &str, limbs: usize, rows: usize) -> Result<(), Error> {
    let kernel = Kernel::new(spec)?;
    let a = device.upload(&residues(rows * limbs))?;
    let buffers = &mut Buffers {
        b: a.try_clone()?,
        moduli: device.upload(&vec![u32::MAX; rows * limbs])?,
        sums: device.zeros(rows * limbs)?,
        a,
    };
    let launch = |it: &mut Buffers, is_unchecked: bool| {
        let mut call = kernel.on(device).operand("a", &it.a).operand("b", &it.b);
        if kernel.operands().any(|name| name == "m") {
            call = call.operand("m", &it.moduli);
        }
        if is_unchecked {
            call = call.unchecked();
        }
        call.output(&mut it.sums).launch()
    };
    let finish =
        |it: &mut Buffers, is_unchecked| launch(it, is_unchecked).and(device.synchronize());
    let keep = |_: &mut Buffers| Ok(());
    // Nothing is known of a copy.
    let renew = |it: &mut Buffers| {
        for buffer in [&mut it.a, &mut it.b, &mut it.moduli] {
            *buffer = buffer.try_clone()?;
        }
        Ok(())
    };
    let unchecked = median(device, buffers, keep, |it| finish(it, true))?;
    let default = median(device, buffers, keep, |it| finish(it, false))?;
    let checked = median(device, buffers, renew, |it| finish(it, false))?;
    let queued = median(device, buffers, keep, |it| launch(it, false))?;
    println!("{spec:<36}{rows:>10}{unchecked:>11.1}{default:>11.1}{checked:>11.1}{queued:>11.1}");
    Ok(())
}

fn on_the_host(device: &Device, rows: usize) -> Result<(), Error> {
    let kernel = Kernel::new("a * b mod bn254::Fq over 8 limbs")?;
    let [a, b, mut products] = [(); 3].map(|()| residues(8 * rows));
    let multiply = |products: &mut Vec<u32>| {
        let call = kernel.on(device).operand("a", &a).operand("b", &b);
        call.output(products).launch()
    };
    let time = median(device, &mut products, |_| Ok(()), multiply)?;
    let rate = (96 * rows) as f64 / time / 1e3;
    println!(
        "{:<36}{rows:>10}{time:>11.1} us{rate:>8.1} GB/s",
        kernel.spec()
    );
    Ok(())
}

fn first_call(device: &Device, spec: &str, limbs: usize) -> Result<(), Error> {
    let free = || {
        device
            .stream()
            .and_then(|stream| stream.context().mem_get_info().ok())
    };
    let residue = residues(limbs);
    let modulus = vec![u32::MAX; limbs];
    let before = free();
    let start = Instant::now();
    let kernel = Kernel::new(spec)?;
    let mut call = kernel.on(device);
    for name in kernel.operands() {
        call = call.operand(name, if name == "m" { &modulus } else { &residue });
    }
    call.run::<Vec<u32>>()?;
    let time = start.elapsed();
    let kept = before
        .zip(free())
        .map_or(0, |(before, after)| before.0.saturating_sub(after.0));
    println!(
        "{:<36.34}first call {time:.0?}, which keeps {} MB",
        kernel.spec(),
        kept / 1_000_000
    );
    Ok(())
}

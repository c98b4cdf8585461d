//! Several GPUs as one device.

use carry_chain::{Device, InPlace, Shared, kernel};

use crate::{has_stand_in, marked, part, with_stand_in};

kernel! { fn scale(a, k) = a * k mod 1_000_003 over 1 limb; }

fn counted(rows: u32) -> Vec<[u32; 1]> {
    (0..rows).map(|row| [row]).collect()
}

fn scaled(rows: &[[u32; 1]]) -> Vec<[u32; 1]> {
    rows.iter().map(|[a]| [a * 1000 % 1_000_003]).collect()
}

on_each_driver!(every_row_is_computed_once);

/// With one real GPU, the group has that twice.
fn every_row_is_computed_once() {
    let gpus = [0, usize::from(has_stand_in())].map(|ordinal| Device::cuda(ordinal).unwrap());
    let group = Device::group(gpus).unwrap();
    // The last has more pieces than there are lanes on a small host.
    for length in [0, 1, 256, 257, 1000, 700_001] {
        let rows = counted(length);
        let mut results = rows.clone();
        scale::launch(&group, &mut results, InPlace(0), Shared([1000])).unwrap();
        assert!(results == scaled(&rows), "{length} rows");
    }
}

#[test]
fn a_batch_on_the_host_is_shared_out_and_one_on_a_gpu_stays_there() {
    let work = || {
        let all: Device = "cuda:all".parse().unwrap();
        assert_eq!(all.to_string(), "cuda:0 (stand-in), cuda:1 (stand-in)");
        let rows = counted(1000);
        let run = |device: &Device| scale(device, &rows, Shared([1000])).unwrap();
        run(&all);
        assert_eq!(marked("host", || run(&all)), scaled(&rows));

        let [first, second] = [0, 1].map(|n| Device::cuda(n).unwrap().upload(&rows).unwrap());
        let results = marked("second", || scale::on_device(&all, &second, Shared([1000])));
        assert_eq!(results.unwrap().to_vec().unwrap(), scaled(&rows));
        let refusal = scale(&all, &first, &second).unwrap_err().to_string();
        assert!(
            refusal.contains("`k` is in the memory of another context, on cuda:1"),
            "{refusal}"
        );

        let mut bad = rows.clone();
        bad[900] = [u32::MAX];
        let refusal = scale(&all, &bad, &rows).unwrap_err().to_string();
        assert!(refusal.contains("in row 900"), "{refusal}");
    };
    with_stand_in(work, |log| {
        let launches = |name, gpu| {
            part(log, name)
                .matches(&format!("launch scale on the multiplier of GPU {gpu}"))
                .count()
        };
        assert_eq!([launches("host", 0), launches("host", 1)], [1, 1], "{log}");
        assert!(
            launches("second", 0) == 0 && launches("second", 1) > 0,
            "{log}"
        );
        assert!(!log.contains("RACE"), "{log}");
    });
}

#[test]
fn lists_name_each_gpu_once() {
    let work = || {
        let name = |list: &str| {
            list.parse::<Device>()
                .map_or_else(|error| error.to_string(), |device| device.to_string())
        };
        assert_eq!(name("cuda:1,0"), "cuda:1 (stand-in), cuda:0 (stand-in)");
        assert_eq!(name("cuda:1, cuda:0"), name("cuda:1,0"));
        assert!(name("cuda:1,1").contains("names GPU 1 twice"));
        assert!(name("cuda:0,2").contains("there is no cuda:2"));
        assert!(name("cuda:0,").contains("is not a device"));
        assert!(Device::group([]).is_err());
        assert!(Device::group([Device::cuda(0).unwrap(), Device::emulator()]).is_err());
    };
    with_stand_in(work, |_| ());
}

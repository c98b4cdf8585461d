//! The compiler's folders import one way.

use std::fs;
use std::path::Path;

/// Each may use only those before it.
const LAYERS: [&str; 14] = [
    "tower", "ir", "passes", "machine", "analysis", "limbs", "theory", "ring", "formula",
    "schedule", "function", "print", "host", "kernel",
];

fn sources(path: &Path) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(folder) => (folder.flat_map(|entry| sources(&entry.unwrap().path()))).collect(),
        Err(_) => Vec::from_iter(fs::read_to_string(path)),
    }
}

#[test]
fn no_layer_imports_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (place, layer) in LAYERS.iter().enumerate() {
        let files = [root.join(layer), root.join(format!("{layer}.rs"))];
        let text = files.map(|path| sources(&path).concat()).concat();
        assert!(!text.is_empty(), "`{layer}` is gone");
        let code = text.lines().filter(|line| !line.trim().starts_with("//"));
        for line in code {
            for later in &LAYERS[place + 1..] {
                let is_used = line.contains(&format!("crate::{later}"));
                assert!(!is_used, "`{layer}` uses `{later}`: {line}");
            }
        }
    }
}

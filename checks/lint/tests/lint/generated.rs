//! The generator's own output is clean.

use crate::findings;
use carry_chain_compiler::{cuda, kernel, rust};
use carry_chain_testkit::{Random, formula};
use std::path::Path;

#[test]
fn every_form_of_random_formulas() {
    let mut random = Random::new(1);
    let writers = [
        formula::chains,
        formula::products,
        formula::modular,
        formula::chains,
        formula::number_theory,
    ];
    let fixed = [
        "a - b over 10 limbs, b: 8, carry_out, split 3",
        "a - b over 64 limbs",
        "a * b mod m over 34 limbs, montgomery",
        "a * b - a mod m over N limbs, montgomery",
        "a - b over N limbs, carry_out",
    ];
    let random = (0..20).map(|index| writers[index % 5](&mut random));
    for text in random.chain(fixed.map(String::from)) {
        let spec = carry_chain_syntax::parse(&text).unwrap();
        let destinations =
            Vec::from_iter((0..spec.result_shapes().len()).map(|index| format!("d{index}")));
        let statement = format!(
            "__device__ void f() {{ carry_chain!< {} = {text} >; }}",
            destinations.join(", ")
        );
        let mut forms = vec![
            ("x.cu", cuda::function(&spec, "f").unwrap()),
            ("x.cu", cuda::expand(&statement, "x.cu").unwrap()),
            ("x.rs", rust::function(&spec, "f", &[]).unwrap()),
        ];
        if spec.symbols.is_empty() {
            forms.push((
                "x.ptx",
                kernel::launcher(&spec, "k", &Default::default(), 1 << 30)
                    .unwrap()
                    .ptx,
            ));
        }
        for (name, code) in forms {
            assert_eq!(findings(Path::new(name), &code), [], "{name} of {text}");
        }
    }
}

#[test]
fn types_with_lanes() {
    let source = "carry_chain!< struct A mod n over 8 limbs, montgomery, lanes 2 >;
        carry_chain!< struct B over 32 limbs, lanes 32 >;";
    let expanded = cuda::expand(source, "x.cu").unwrap();
    assert_eq!(findings(Path::new("x.cu"), &expanded), []);
}

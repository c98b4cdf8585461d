//! A spec as a function or as a statement, checked against `Spec::evaluate`.

use super::compilers::Compiler;
use crate::oracle::{self, parse};
use carry_chain_compiler::cuda;
use carry_chain_compiler::form::Form as Layout;
use carry_chain_syntax::{Shape, Spec};
use carry_chain_testkit::Random;
use num_bigint::BigUint;

const HELPERS: &str = "
__host__ __device__ inline void get(bool& x, const unsigned* in) { x = *in; }
__host__ __device__ inline void put(unsigned* out, bool x) { *out = x; }
template <class T> __host__ __device__ void get(T& x, const unsigned* in) {
    x = 0;
    for (int i = sizeof(T) / 4; i-- != 0;) x = T(x << 16 << 16 | in[i]);
}
template <class T> __host__ __device__ void put(unsigned* out, const T& x) {
    for (unsigned i = 0; i < sizeof(T) / 4; i++) out[i] = unsigned(x >> 32 * i);
}
template <class T, int N> __host__ __device__ void get(T (&x)[N], const unsigned* in) {
    for (int i = 0; i < N; i++) get(x[i], in + i * sizeof(T) / 4);
}
template <class T, int N> __host__ __device__ void put(unsigned* out, const T (&x)[N]) {
    for (int i = 0; i < N; i++) put(out + i * sizeof(T) / 4, x[i]);
}
";

/// A case that ends in this prepares its modulus first.
const PREPARED: &str = ", m: prepared";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Function,
    Statement,
}

/// A spec, and the text that the C++ gets for it, in which `N` may stand for its length.
pub struct Case {
    spec: Spec,
    written: String,
    length: usize,
    form: Form,
}

impl Case {
    pub fn new(text: &str, length: usize, form: Form) -> Self {
        let spec = parse(&text.replace(PREPARED, "").replace('N', &length.to_string()));
        let written = text.to_owned();
        Self {
            spec,
            written,
            length,
            form,
        }
    }

    fn words(&self, shape: &Shape) -> usize {
        oracle::size(&self.spec, shape).div_ceil(4)
    }

    fn declare(name: &str, layout: &Layout, index: usize) -> String {
        let scalar = match layout.bits {
            1 => "bool",
            32 => "unsigned",
            64 => ["unsigned long", "unsigned long long"][index % 2],
            _ => "__uint128_t",
        };
        let lengths = layout
            .lengths
            .iter()
            .map(|x| format!("[{}]", x.constant().unwrap()));
        format!("{scalar} {name}{};", String::from_iter(lengths))
    }

    /// Defines `case{number}<N>(out, in)`, which moves both pointers past what it uses.
    fn source(&self, number: usize) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        let (mut results, mut operands) = (vec![], vec![]);
        let (given, taken) = (Layout::operands(&self.spec), Layout::results(&self.spec));
        for (index, operand) in self.spec.operands.iter().enumerate() {
            let (name, words) = (&operand.name, self.words(&operand.shape));
            before += &Self::declare(name, &given[index], index);
            before += &format!(" get({name}, in); in += {words};\n");
            operands.push(name.clone());
        }
        for (index, shape) in self.spec.result_shapes().iter().enumerate() {
            // The first result overwrites an operand where it can.
            let mut alike = (self.spec.operands.iter().zip(&given))
                .filter(|(_, layout)| index == 0 && **layout == taken[0]);
            let name = alike.next().map(|x| x.0.name.clone()).unwrap_or_else(|| {
                before += &Self::declare(&format!("out{index}"), &taken[index], index);
                format!("out{index}")
            });
            after += &format!("put(out, {name}); out += {};\n", self.words(shape));
            results.push(name);
        }
        let (mut functions, mut text) = (String::new(), self.written.clone());
        if text.ends_with(PREPARED) {
            let over = text
                .split_once(" over ")
                .unwrap()
                .1
                .split_once(',')
                .unwrap()
                .0;
            let words = 4 * self.spec.words(&self.spec.limbs).unwrap() + 2;
            let (prepare, name) = (format!("prepare m over {over}"), format!("prepare{number}"));
            before += &format!("unsigned ready[{words}];\n");
            before += &self.call(&prepare, &name, ["ready", "m"], &mut functions);
            *operands.iter_mut().find(|name| *name == "m").unwrap() = "ready".into();
            if self.form == Form::Statement {
                text += " = ready";
            }
        }
        let (name, arguments) = (
            format!("function{number}"),
            [results, operands].map(|names| names.join(", ")),
        );
        let call = self.call(&text, &name, [&arguments[0], &arguments[1]], &mut functions);
        format!(
            "{functions}template <int N> __host__ __device__ void case{number}(unsigned*& out, const unsigned*& in) \
             {{\n(void)in; {before}{call}{after}}}\n"
        )
    }

    /// The C++ that computes `text`. A function that it needs is added to `functions` as `name`.
    fn call(
        &self,
        text: &str,
        name: &str,
        [results, operands]: [&str; 2],
        functions: &mut String,
    ) -> String {
        if self.form == Form::Statement {
            return cuda::expand(&format!("carry_chain!< {results} = {text} >;\n"), "test.cu")
                .unwrap();
        }
        let spec = parse(text);
        *functions += &cuda::function(&spec, name).unwrap();
        let length = if spec.symbols.is_empty() { "" } else { "<N>" };
        let comma = if operands.is_empty() { "" } else { ", " };
        format!("{name}{length}({results}{comma}{operands});\n")
    }

    fn pack<'a>(&self, values: &[BigUint], shapes: impl Iterator<Item = &'a Shape>) -> Vec<u32> {
        let words = |(value, shape): (&BigUint, _)| {
            let digits = value.iter_u32_digits().chain(std::iter::repeat(0));
            Vec::from_iter(digits.take(self.words(shape)))
        };
        values.iter().zip(shapes).flat_map(words).collect()
    }
}

/// All the cases go in one program, since starting a compiler is most of its cost.
pub fn check(cases: &[Case], compilers: &[Compiler], count: usize) {
    let (mut source, mut calls) = (HELPERS.to_owned(), String::new());
    for (number, case) in cases.iter().enumerate() {
        source += &case.source(number);
        calls += &format!("case{number}<{}>(out, in);\n", case.length);
    }
    source +=
        &format!("__host__ __device__ void row(unsigned* out, const unsigned* in) {{\n{calls}}}\n");

    let mut random = Random::new(11);
    let (mut rows, mut wanted) = (vec![vec![]; count], vec![vec![]; count]);
    for (row, wanted) in rows.iter_mut().zip(&mut wanted) {
        for case in cases {
            let operands = oracle::row(&case.spec, &mut random);
            row.extend(case.pack(&operands, case.spec.operands.iter().map(|x| &x.shape)));
            wanted.push(case.pack(
                &case.spec.evaluate(&operands),
                case.spec.result_shapes().iter(),
            ));
        }
    }
    for compiler in compilers {
        let outputs = compiler.run(&source, wanted[0].concat().len(), &rows);
        for (output, wanted) in outputs.iter().zip(&wanted) {
            let mut rest = &output[..];
            for (case, wanted) in cases.iter().zip(wanted) {
                let found = rest.split_off(..wanted.len()).unwrap();
                assert_eq!(
                    found, wanted,
                    "{compiler:?}, {:?}: {}",
                    case.form, case.spec.text
                );
            }
        }
    }
}

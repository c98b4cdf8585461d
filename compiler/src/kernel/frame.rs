//! What every layout shares: a program's columns, and the builder that puts accesses around it.

use crate::ir::{Access, Builder, Column, DeviceOp, Entry, Program, Statement, Value, Word};
use crate::kernel::Options;
use crate::passes::{Rules, check};
use carry_chain_syntax::{Shape, Spec};

/// A kernel under construction.
pub struct Frame {
    pub b: Builder,
    /// The program's statements, for the layout to splice in.
    pub body: Vec<Statement>,
    /// The values that the layout must load, with the column of each operand.
    pub operands: Vec<(usize, Vec<Value>)>,
    /// The words that it must store, by column.
    pub results: Vec<Vec<Word>>,
    pub columns: Vec<Column>,
    aligned: bool,
}

impl Frame {
    /// For a spec whose lengths are literals.
    pub fn new(spec: &Spec, program: Program, options: &Options) -> Self {
        let column = |name, shape: &Shape, words: usize, is_shared| Column {
            name,
            stride: match shape {
                Shape::Bool => 1,
                Shape::Limbs(length) => 4 * spec.words(length).expect("a literal length"),
                _ => 4 * words,
            },
            is_shared,
        };
        let results = Vec::from_iter(program.results.iter().map(|each| each.words().to_vec()));
        let mut columns = Vec::new();
        for (index, (shape, words)) in spec.result_shapes().iter().zip(&results).enumerate() {
            columns.push(column(format!("out{index}"), shape, words.len(), false));
        }
        let mut operands = Vec::new();
        for (index, operand) in program.operands.iter().enumerate() {
            let values = operand.storage.words();
            operands.push((columns.len(), values.to_vec()));
            if let Some(declared) = spec.operands.get(index) {
                let (name, is_shared) = (format!("in_{}", operand.name), options.is_shared(index));
                columns.push(column(name, &declared.shape, values.len(), is_shared));
            }
        }
        let (b, body) = Builder::around(program);
        Self {
            b,
            body,
            operands,
            results,
            columns,
            aligned: options.aligned,
        }
    }

    /// Words in the widest access to `column` that the size of its rows allows.
    pub fn width(&self, column: usize) -> usize {
        let stride = self.columns[column].stride;
        let fits = |width: &usize| self.aligned && stride.is_multiple_of(4 * width);
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// The words of `column` from `word` on, in the row that is `at` bytes past the current one.
    pub fn access(&self, column: usize, at: Word, word: usize) -> Access {
        Access {
            column: Some(column),
            is_byte: self.columns[column].stride == 1,
            ..Access::shared(at, 4 * word)
        }
    }

    /// The layout in which each thread loads, computes and stores one row, in blocks of any size.
    pub fn per_thread(&mut self) {
        self.b.device_into(DeviceOp::OwnRow, &[], &[]);
        for (column, values) in &self.operands {
            self.load(self.own_row(*column), values, self.width(*column));
        }
        self.splice();
        for (column, words) in self.results.iter().enumerate() {
            self.store(self.own_row(column), words, self.width(column));
        }
    }

    fn own_row(&self, column: usize) -> impl Iterator<Item = Access> {
        let starts = (0..).step_by(self.width(column));
        starts.map(move |word| self.access(column, Word::ZERO, word))
    }

    /// Defines `values`, with `width` of them from each of `accesses`.
    pub fn load(&self, accesses: impl IntoIterator<Item = Access>, values: &[Value], width: usize) {
        for (access, unit) in accesses.into_iter().zip(values.chunks(width)) {
            self.b.device_into(DeviceOp::Load(access), &[], unit);
        }
    }

    /// Puts `width` of `words` at each of `accesses`.
    pub fn store(&self, accesses: impl IntoIterator<Item = Access>, words: &[Word], width: usize) {
        (accesses.into_iter().zip(words.chunks(width))).for_each(|(at, unit)| self.b.put(at, unit));
    }

    /// Appends the program.
    pub fn splice(&mut self) {
        self.body.drain(..).for_each(|each| self.b.push(each));
    }

    /// The verified kernel.
    pub fn finish(self, name: &str, block: Option<u32>, is_greedy: bool) -> Entry {
        let program = self.b.finish(Vec::new());
        let rules = Rules {
            is_kernel: true,
            ..Rules::default()
        };
        check(&program, rules);
        Entry {
            name: name.to_owned(),
            columns: self.columns,
            block,
            is_greedy,
            program,
        }
    }
}

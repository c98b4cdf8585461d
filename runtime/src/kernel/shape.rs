//! Checks the sizes of a call's arguments against the kernel and each other.

use std::fmt;

use carry_chain_compiler::kernel::across::plan::MOST_ROWS;
use carry_chain_syntax::{Column, Reach, Value};

use super::Kernel;
use crate::Error;
use crate::batch::{Input, Sink};

/// An operand or a result, in a message.
#[derive(Clone, Copy)]
pub(super) enum Named<'a> {
    Operand(&'a str),
    Result(usize),
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operand(name) => write!(formatter, "operand `{name}`"),
            Self::Result(index) => write!(formatter, "result {index}"),
        }
    }
}

/// A length that several arguments must share, with the first that had it.
#[derive(Default)]
struct Length<'a>(Option<(Named<'a>, usize)>);

impl<'a> Length<'a> {
    fn agree(&mut self, what: Named<'a>, rows: usize) -> Result<(), Error> {
        match *self.0.get_or_insert((what, rows)) {
            (other, expected) if rows != expected => Err(Error::Argument(format!(
                "batches differ in length: {other} has {expected} rows, and {what} has {rows}"
            ))),
            _ => Ok(()),
        }
    }

    fn rows(&self) -> Option<usize> {
        self.0.map(|(_, rows)| rows)
    }
}

fn rows_in(what: Named<'_>, column: &Column, size: usize) -> Result<usize, Error> {
    let width = column.size();
    if !size.is_multiple_of(width) {
        return Err(Error::Argument(format!(
            "{what} has {size} bytes, which is not a whole number of rows of {width}"
        )));
    }
    Ok(size / width)
}

impl Kernel {
    /// The length that all batches share: 1 if every operand is shared and no result says otherwise.
    /// `results` may be only the first few.
    pub(super) fn count_rows(
        &self,
        operands: &[Input<'_>],
        results: &[Sink<'_>],
    ) -> Result<usize, Error> {
        let spec = &self.0.spec;
        let expected = self.0.operands.len();
        if operands.len() != expected {
            let given = operands.len();
            return Err(Error::Argument(format!(
                "this kernel has {expected} operand(s), and the call gives {given}"
            )));
        }
        let mut length = Length::default();
        for (index, input) in operands.iter().enumerate() {
            let operand = &spec.operands[index];
            let column = &self.0.operands[index];
            let what = Named::Operand(&operand.name);
            let refuse = |fault: &str| Err(Error::Argument(format!("{what} {fault}")));
            match input {
                Input::Rows(bytes) | Input::Shared(bytes) if operand.is_table => {
                    if u32::try_from(rows_in(what, column, bytes.size())?).is_err() {
                        return refuse("is a table, which must have fewer than 2^32 entries");
                    }
                }
                Input::Range(_) | Input::InPlace(_) if operand.is_table => {
                    return refuse("is a table, which needs memory of its own");
                }
                Input::Shared(bytes) if bytes.size() == column.size() => {}
                Input::Shared(bytes) => {
                    return Err(Error::Argument(format!(
                        "shared {what} has {} bytes, and must have {}",
                        bytes.size(),
                        column.size()
                    )));
                }
                _ if spec.must_be_shared(index) => {
                    return refuse(
                        "is the modulus of values that rows share, so it must be shared too",
                    );
                }
                Input::Rows(bytes) => length.agree(what, rows_in(what, column, bytes.size())?)?,
                Input::Range(range) if column.size() == 4 => length.agree(what, range.len())?,
                Input::Range(_) => return refuse("is not a `u32`, so it cannot be a range"),
                Input::InPlace(_) if spec.reach() != Reach::EachRow => {
                    return refuse(
                        "cannot be in the place of a result that is not a row for each row",
                    );
                }
                Input::InPlace(result) => self.check_in_place(what, column, *result, results)?,
            }
        }
        if spec.reach() == Reach::EachRow {
            self.measure_results(results, &mut length)?;
        }
        Ok(length.rows().unwrap_or(1))
    }

    /// How many rows each result has, for a batch of `rows`. Under `by` that is the count of `groups`.
    #[doc(hidden)]
    pub fn result_rows(&self, rows: usize, groups: Option<usize>) -> Result<usize, Error> {
        let spec = &self.0.spec;
        let fault = match (spec.reach(), groups) {
            (Reach::EachRow, None) => return Ok(rows),
            (Reach::OneRow, None) => return Ok(1),
            (Reach::EachKey(_), Some(groups @ ..=MOST_ROWS)) => return Ok(groups),
            (Reach::EachKey(_), Some(groups)) => {
                format!("there can be up to {MOST_ROWS} groups, not {groups}")
            }
            (Reach::EachKey(key), None) => format!(
                "`by {}` needs a count of groups, for which each result has a row",
                spec.operands[key].name
            ),
            (_, Some(_)) => "there is a count of groups, but the spec has no `by`".to_owned(),
        };
        Err(Error::Argument(fault))
    }

    /// Under `by`, the count of groups: the `stated` one, or else the rows of the `results`, which may be
    /// only the first few. Fails unless they have the rows that they should.
    pub(super) fn count_groups(
        &self,
        rows: usize,
        stated: Option<usize>,
        results: &[Sink<'_>],
    ) -> Result<Option<usize>, Error> {
        let mut length = Length::default();
        self.measure_results(results, &mut length)?;
        let groups = stated.or(self.0.spec.key().and(length.rows()));
        let wanted = self.result_rows(rows, groups)?;
        match length.0 {
            Some((what, rows)) if rows != wanted => Err(Error::Argument(format!(
                "{what} has {rows} rows, and must have {wanted}"
            ))),
            _ => Ok(groups),
        }
    }

    fn measure_results(&self, results: &[Sink<'_>], length: &mut Length<'_>) -> Result<(), Error> {
        for (index, (column, sink)) in self.0.results.iter().zip(results).enumerate() {
            let what = Named::Result(index);
            length.agree(what, rows_in(what, column, sink.bytes().size())?)?;
        }
        Ok(())
    }

    fn check_in_place(
        &self,
        what: Named<'_>,
        own: &Column,
        result: usize,
        results: &[Sink<'_>],
    ) -> Result<(), Error> {
        let reduced = |column: &Column| Value {
            lazy: false,
            ..column.value.clone()
        };
        let fault = match self
            .0
            .results
            .get(result)
            .filter(|_| result < results.len())
        {
            None => "is given no place".into(),
            Some(column) if column.size() != own.size() => {
                format!("has rows of {} bytes, not {}", column.size(), own.size())
            }
            Some(column) if column.value != own.value && reduced(column) != reduced(own) => {
                format!("holds {}, not {}", reduced(column), reduced(own))
            }
            Some(_) => return Ok(()),
        };
        Err(Error::Argument(format!(
            "{what} is in the place of result {result}, which {fault}"
        )))
    }
}

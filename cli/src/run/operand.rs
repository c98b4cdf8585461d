//! Where each operand's values come from: an argument, or a column of the table.

use std::collections::HashMap;

use carry_chain_syntax::Spec;

use super::column::Column;
use super::table::same_letters;
use super::value::quote;
use crate::Failure;

/// The most names that a message lists.
const LISTED_NAMES: usize = 24;

#[derive(Clone)]
pub struct Operand {
    pub name: String,
    pub values: Column,
    pub is_lazy: bool,
    /// `values` are its entries, and it has one scalar, which stands for them all.
    pub is_table: bool,
    /// One, unless it is an array.
    pub scalars: Vec<Scalar>,
}

#[derive(Clone)]
pub struct Scalar {
    /// `a`, or `s[0]`.
    pub name: String,
    /// Its value in all rows, if it is an argument.
    pub given: Option<String>,
}

impl Operand {
    /// Whether it has one value for all rows.
    pub fn is_shared(&self) -> bool {
        self.scalars.iter().all(|scalar| scalar.given.is_some())
    }

    /// Takes `value` as that of the scalar at `place`.
    fn give(&mut self, place: usize, value: &str) -> Result<(), Failure> {
        let Scalar { name, given } = &mut self.scalars[place];
        if given.replace(value.to_owned()).is_some() {
            return Err(Failure::input(format_args!(
                "argument `{name}` is given twice"
            )));
        }
        let checked = self.values.push(value.as_bytes());
        self.values.resize(0);
        checked.map_err(|fault| Failure::input(format_args!("argument `{name}`: {fault}")))
    }

    /// Takes a list such as `[1, 2, 3]` as all of an array.
    fn give_all(&mut self, list: &str) -> Result<(), Failure> {
        let (name, count) = (&self.name, self.scalars.len());
        let values = values_in(list).unwrap_or_default();
        if values.len() != count {
            let first = &self.scalars[0].name;
            return Err(Failure::input(format_args!(
                "argument `{name}` is an array: pass its {count} values as {name}=[1,2,..], or each as in {first}=1"
            )));
        }
        let mut values = values.into_iter().enumerate();
        values.try_for_each(|(place, value)| self.give(place, value))
    }

    /// Takes such a list as the entries of a table, each of `count` scalars.
    fn give_entries(&mut self, list: &str, count: usize) -> Result<(), Failure> {
        let name = &self.name;
        if self.scalars[0].given.replace(list.to_owned()).is_some() {
            return Err(Failure::input(format_args!(
                "argument `{name}` is given twice"
            )));
        }
        let Some(values) = values_in(list).filter(|values| values.len().is_multiple_of(count))
        else {
            return Err(Failure::input(format_args!(
                "argument `{name}` is a table: pass {count} value(s) for each entry, as {name}=[1,2,..]"
            )));
        };
        for (place, value) in values.into_iter().enumerate() {
            let entry = place / count;
            let refuse =
                |fault| Failure::input(format_args!("argument `{name}`, entry {entry}: {fault}"));
            self.values.push(value.as_bytes()).map_err(refuse)?;
        }
        Ok(())
    }
}

/// The values in a list such as `[1, 2]` or `[[1, 2], [3, 4]]`, if it is one.
fn values_in(list: &str) -> Option<Vec<&str>> {
    let is_bracket = |c: char| c == '[' || c == ']' || c.is_whitespace();
    let values = list.split(',').map(|value| value.trim_matches(is_bracket));
    let is_empty = list.chars().all(is_bracket);
    list.trim_start()
        .starts_with('[')
        .then(|| values.filter(|_| !is_empty).collect())
}

/// The names of the scalars that are given as arguments, or of those that are not.
pub fn scalar_names(operands: &[Operand], are_given: bool) -> Vec<&str> {
    let scalars = operands.iter().flat_map(|operand| &operand.scalars);
    let chosen = scalars.filter(|scalar| scalar.given.is_some() == are_given);
    chosen.map(|scalar| &*scalar.name).collect()
}

/// The operands of `spec`, with the values of `arguments`, each of which is `NAME=VALUE`.
pub fn read_arguments(spec: &Spec, arguments: &[String]) -> Result<Vec<Operand>, Failure> {
    let (mut operands, mut names) = (vec![], vec![]);
    let columns = spec.operand_columns();
    for (index, operand) in spec.operands.iter().enumerate() {
        let scalars = match operand.is_table {
            true => vec![operand.name.clone()],
            false => operand.element_names(),
        };
        if !operand.dimensions.is_empty() && !operand.is_table {
            names.push((operand.name.clone(), (index, None)));
        }
        let places = (0..).map(|place| (index, Some(place)));
        names.extend(scalars.iter().cloned().zip(places));
        operands.push(Operand {
            name: operand.name.clone(),
            values: Column::new(&columns[index]),
            is_lazy: operand.lazy,
            is_table: operand.is_table,
            scalars: Vec::from_iter(scalars.into_iter().map(|name| Scalar { name, given: None })),
        });
    }
    let exact: HashMap<_, _> = names.iter().map(|(name, place)| (&**name, place)).collect();
    for argument in arguments {
        let (name, value) = argument.split_once('=').ok_or_else(|| {
            let advice = "put the spec in quotes, and a table after --input";
            Failure::input(format_args!(
                "{} is not NAME=VALUE: {advice}",
                quote(argument)
            ))
        })?;
        let similar = || {
            names
                .iter()
                .find(|other| same_letters(&other.0, name.trim()))
        };
        match exact
            .get(name.trim())
            .copied()
            .or_else(|| Some(&similar()?.1))
        {
            Some(&(index, _)) if operands[index].is_table => {
                operands[index].give_entries(value, columns[index].count())?;
            }
            Some(&(index, Some(place))) => operands[index].give(place, value)?,
            Some(&(index, None)) => operands[index].give_all(value)?,
            None => return Err(unknown(name, &operands)),
        }
    }
    for (index, operand) in operands.iter().enumerate() {
        if spec.must_be_shared(index) && !operand.is_shared() {
            let name = &operand.name;
            let value = if operand.is_table {
                "[1,2,..]"
            } else {
                "VALUE"
            };
            return Err(Failure::input(format_args!(
                "operand `{name}` is the same in all rows: pass {name}={value}"
            )));
        }
    }
    for operand in operands
        .iter_mut()
        .filter(|operand| operand.is_shared() && !operand.is_table)
    {
        for value in operand.scalars.iter().flat_map(|scalar| &scalar.given) {
            operand
                .values
                .push(value.as_bytes())
                .expect("it was checked");
        }
    }
    Ok(operands)
}

fn unknown(name: &str, operands: &[Operand]) -> Failure {
    let show = |operand: &Operand| match &operand.scalars[..] {
        [first, .., last] => format!("{} to {}", first.name, last.name),
        only => only[0].name.clone(),
    };
    let mut names: Vec<_> = operands.iter().take(LISTED_NAMES).map(show).collect();
    names.extend((operands.len() > LISTED_NAMES).then(|| "...".to_owned()));
    let (name, names) = (quote(name), names.join(", "));
    Failure::input(format_args!(
        "{name} is not an operand of the spec, which has: {names}"
    ))
}

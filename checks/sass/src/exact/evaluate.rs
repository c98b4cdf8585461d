//! The value of each kind of formula, in terms of a few operations.

use super::Operation::{
    self, Add, BitLength, CountOnes, Equal, Less, Low, Multiply, Reverse, Select, ShiftLeft,
    ShiftRight, Subtract, Table,
};
use super::{Access, Assignment, Formula, Place, Relation, tables};

/// What formulas are evaluated in: numbers, symbols, or anything else that has these operations.
pub trait Domain {
    /// Stands for an integer.
    type Value: Copy;
    /// Why something has no value.
    type Error;

    /// The value that stands for `number`.
    fn constant(&mut self, number: i128) -> Self::Value;

    /// The outcome of `operation`.
    fn apply(&mut self, operation: Operation<Self::Value>) -> Self::Value;

    /// What a register holds.
    fn read(&mut self, place: Place) -> Self::Value;

    /// What memory holds, given the value of the access's address.
    fn load(&mut self, access: &Access, address: Self::Value) -> Result<Self::Value, Self::Error>;

    /// The value of a special register or a symbol.
    fn look_up(&mut self, name: &str) -> Result<Self::Value, Self::Error>;
}

/// Operations with a constant, and others that several formulas share.
struct Steps<'a, D>(&'a mut D);

impl<D: Domain> Steps<'_, D> {
    fn apply(&mut self, operation: Operation<D::Value>) -> D::Value {
        self.0.apply(operation)
    }

    fn times_power(&mut self, value: D::Value, exponent: u8) -> D::Value {
        let power = self.0.constant(1 << exponent);
        self.apply(Multiply(value, power))
    }

    fn over_power(&mut self, value: D::Value, exponent: u8) -> D::Value {
        if exponent == 0 {
            return value;
        }
        let count = self.0.constant(exponent.into());
        self.apply(ShiftRight(value, count))
    }

    fn subtract_from(&mut self, number: i128, value: D::Value) -> D::Value {
        let number = self.0.constant(number);
        self.apply(Subtract(number, value))
    }

    fn not(&mut self, truth: D::Value) -> D::Value {
        self.subtract_from(1, truth)
    }

    /// The `bits` bits from bit `first` up.
    fn field(&mut self, value: D::Value, first: u8, bits: u8) -> D::Value {
        let shifted = self.over_power(value, first);
        self.apply(Low(shifted, bits))
    }

    /// A table whose first row is 0 keeps the upper bits clear, and any other is its opposite.
    fn logic(&mut self, table: u8, truths: [D::Value; 3]) -> D::Value {
        if table & 1 == 0 {
            return self.apply(Table(table, truths));
        }
        let opposite = self.apply(Table(!table, truths));
        self.not(opposite)
    }

    fn compare(&mut self, relation: Relation, a: D::Value, b: D::Value) -> D::Value {
        let test = self.apply(match relation {
            Relation::Equal | Relation::NotEqual => Equal(a, b),
            Relation::Less | Relation::GreaterOrEqual => Less(a, b),
            Relation::Greater | Relation::LessOrEqual => Less(b, a),
        });
        match relation {
            Relation::Equal | Relation::Less | Relation::Greater => test,
            _ => self.not(test),
        }
    }

    fn compare_high(&mut self, relation: Relation, [a, b, below]: [D::Value; 3]) -> D::Value {
        let (lesser, greater) = match relation {
            Relation::Less | Relation::LessOrEqual => (a, b),
            Relation::Greater | Relation::GreaterOrEqual => (b, a),
            Relation::Equal | Relation::NotEqual => {
                let table = match relation {
                    Relation::Equal => tables::AND,
                    _ => tables::OR,
                };
                let test = self.compare(relation, a, b);
                return self.logic(table, [test, below, below]);
            }
        };
        let raised = self.apply(Add(greater, below));
        self.apply(Less(lesser, raised))
    }

    fn permute(&mut self, pair: D::Value, selector: D::Value) -> D::Value {
        let mut word = self.0.constant(0);
        for position in 0..4 {
            let index = self.field(selector, 4 * position, 3);
            let first_bit = self.times_power(index, 3);
            let shifted = self.apply(ShiftRight(pair, first_bit));
            let byte = self.apply(Low(shifted, 8));

            let sign = self.over_power(byte, 7);
            let ones = self.0.constant(0xff);
            let spread = self.apply(Multiply(sign, ones));
            let wants_sign = self.field(selector, 4 * position + 3, 1);
            let picked = self.apply(Select(wants_sign, spread, byte));

            let placed = self.times_power(picked, 8 * position);
            word = self.apply(Add(word, placed));
        }
        word
    }
}

impl Formula {
    /// Its value. Text that has none is looked up, and so refused, as a name.
    pub fn evaluate<D: Domain>(&self, domain: &mut D) -> Result<D::Value, D::Error> {
        match self {
            Self::Number(_) | Self::Immediate(..) | Self::Truth(_) => {
                Ok(domain.constant(self.constant().unwrap_or_default()))
            }
            Self::Read(place) => Ok(domain.read(*place)),
            Self::Special(name) | Self::Symbol(name) | Self::Words(name) => domain.look_up(name),
            Self::Load(access) => {
                let address = access.address.evaluate(domain)?;
                domain.load(access, address)
            }
            Self::Sum(terms) => {
                let mut total = domain.constant(0);
                for term in terms {
                    let term = term.evaluate(domain)?;
                    total = domain.apply(Add(total, term));
                }
                Ok(total)
            }
            _ => {
                let mut values = [domain.constant(0); 3];
                for (value, part) in values.iter_mut().zip(self.parts()) {
                    *value = part.evaluate(domain)?;
                }
                Ok(self.combine(values, &mut Steps(domain)))
            }
        }
    }

    /// Its value, from those of its parts.
    fn combine<D: Domain>(&self, values: [D::Value; 3], steps: &mut Steps<D>) -> D::Value {
        let [a, b, c] = values;
        match *self {
            Self::Pair(_) => {
                let high = steps.times_power(a, 32);
                steps.apply(Add(high, b))
            }
            Self::Low(bits, _) => steps.apply(Low(a, bits)),
            Self::High(_) => steps.field(a, 32, 32),
            Self::Signed(bits, _) => {
                let sign = steps.over_power(a, bits - 1);
                let excess = steps.times_power(sign, bits);
                steps.apply(Subtract(a, excess))
            }
            Self::Complement(bits, _) => steps.subtract_from((1 << bits) - 1, a),
            Self::Negated(bits, _) => steps.subtract_from(1 << bits, a),
            Self::Carry(_) => a,

            Self::Product(_) => steps.apply(Multiply(a, b)),
            Self::ShiftLeft(_) => steps.apply(ShiftLeft(a, b)),
            Self::ShiftRight(_) => steps.apply(ShiftRight(a, b)),
            Self::Least(_) => {
                let is_less = steps.apply(Less(a, b));
                steps.apply(Select(is_less, a, b))
            }
            Self::Greatest(_) => {
                let is_less = steps.apply(Less(a, b));
                steps.apply(Select(is_less, b, a))
            }
            Self::Absolute(_) => {
                let zero = steps.0.constant(0);
                let is_negative = steps.apply(Less(a, zero));
                let opposite = steps.subtract_from(0, a);
                steps.apply(Select(is_negative, opposite, a))
            }

            Self::Bitwise(table, _) => steps.apply(Table(table, values)),
            Self::Logic(table, _) => steps.logic(table, values),
            Self::Permute(_) => steps.permute(a, b),
            Self::CountOnes(_) => steps.apply(CountOnes(a)),
            Self::BitLength(_) => steps.apply(BitLength(a)),
            Self::Reversed(_) => steps.apply(Reverse(a)),

            Self::Compare(relation, _) => steps.compare(relation, a, b),
            Self::CompareHigh(relation, _) => steps.compare_high(relation, values),
            Self::Select(_) => steps.apply(Select(a, b, c)),

            Self::Number(_)
            | Self::Immediate(..)
            | Self::Truth(_)
            | Self::Read(_)
            | Self::Special(_)
            | Self::Symbol(_)
            | Self::Load(_)
            | Self::Words(_)
            | Self::Sum(_) => unreachable!("`evaluate` has dealt with these"),
        }
    }
}

impl Assignment {
    /// Adds to `writes` each register that it writes, with its new value.
    pub fn evaluate<D: Domain>(
        &self,
        domain: &mut D,
        writes: &mut Vec<(Place, D::Value)>,
    ) -> Result<(), D::Error> {
        let mut rest = self.value.evaluate(domain)?;
        let mut steps = Steps(domain);
        for (index, place) in self.words.iter().enumerate() {
            if index > 0 {
                rest = steps.over_power(rest, 32);
            }
            writes.extend(place.map(|place| (place, steps.apply(Low(rest, 32)))));
        }
        for (index, place) in (0..).zip(&self.carries) {
            let Some(place) = *place else { continue };
            let above = steps.over_power(rest, 32 + index);
            let zero = steps.0.constant(0);
            writes.push((place, steps.compare(Relation::NotEqual, above, zero)));
        }
        Ok(())
    }
}

//! Reads the items after `limbs`.

use std::collections::HashMap;

use num_traits::{Signed, ToPrimitive};

use super::clauses::{Clauses, Symbols, literal_count};
use super::declaration::{Context, Layout};
use super::expression;
use super::text::spell;
use super::token::Cursor;
use super::tree::Expression;
use crate::{Error, Length, MAX_DEGREE, MAX_LIMBS, Shape, Span, Token};

const KEYWORDS: [&str; 4] = ["carry_out", "flag_free", "montgomery", "split"];
const KNOWN: &str = "`carry_out`, `split K`, `flag_free`, `montgomery`, `signed`, `lazy`, \
    `constant_time`, `adjoin NAME.pow(K) = VALUE`, `by KEY`, `NAME: WIDTH` and `NAME = VALUE`";

/// What the items say of one name.
pub(crate) struct Declaration {
    pub span: Span,
    pub layout: Option<Layout>,
    pub binding: Option<Span>,
}

impl Declaration {
    fn of(name: &Token) -> Self {
        Self {
            span: name.span,
            layout: None,
            binding: None,
        }
    }
}

pub(crate) type Declarations<'a> = HashMap<&'a str, Declaration>;

/// `adjoin name.pow(degree) = value`
pub(crate) struct Adjoin<'a> {
    pub name: &'a Token,
    pub degree: usize,
    pub value: Expression<'a>,
}

#[derive(Default)]
pub(crate) struct Items<'a> {
    pub declarations: Declarations<'a>,
    pub carry_out: Option<Span>,
    pub flag_free: Option<Span>,
    pub montgomery: Option<Span>,
    pub signed: Option<Span>,
    pub lazy: Option<Span>,
    pub constant_time: Option<Span>,
    pub split: Option<u32>,
    pub tower: Vec<Adjoin<'a>>,
    /// The name after `by`.
    pub key: Option<&'a Token>,
    /// Each item without its binding, and the name that it declares.
    pub spelled: Vec<(Option<&'a str>, String)>,
}

impl<'a> Items<'a> {
    /// Reads `, ITEM` until the input ends, and reports every faulty one.
    pub fn read(
        clauses: &Clauses<'a>,
        limbs: &Length,
        symbols: &mut Symbols,
    ) -> Result<Self, Vec<Error>> {
        let mut input = clauses.items;
        let mut all = vec![];
        while input.eat(",").is_some() && !input.is_empty() {
            all.push(take_item(&mut input));
        }
        let has = |word| all.iter().any(|&item| item.has(0, word) && !declares(item));
        let most_limbs = match limbs {
            Length::Literal(limbs) => *limbs,
            Length::Symbolic(_) => MAX_LIMBS,
        };
        let context = Context {
            most_bits: most_limbs * clauses.limb_bits,
            native: clauses.native.is_some(),
            has_modulus: clauses.modulus.is_some(),
            has_tower: has("adjoin"),
        };
        let mut items = Self::default();
        let read = all.into_iter().map(|item| match item.peek() {
            Some(name) if declares(item) => items.operand(name, item, &context, symbols),
            _ => items.keyword(item),
        });
        let errors: Vec<_> = read.filter_map(Result::err).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        items.declare_key()?;
        Ok(items)
    }

    /// How the operand `name` is declared, if it is.
    pub fn layout(&self, name: &str) -> Option<&Layout> {
        self.declarations.get(name)?.layout.as_ref()
    }

    /// Makes the key a `u32`, unless it is declared as something else.
    fn declare_key(&mut self) -> Result<(), Error> {
        let Some(key) = self.key else {
            return Ok(());
        };
        let declaration = self
            .declarations
            .entry(key.name())
            .or_insert(Declaration::of(key));
        let layout = declaration.layout.get_or_insert_default();
        let has_limbs =
            layout.bits.is_some() || layout.signed.is_some() || !layout.dimensions.is_empty();
        if *layout.shape.get_or_insert(Shape::Word) != Shape::Word || has_limbs || layout.is_table {
            return Err(Error::new(
                layout.span,
                "the key after `by` is a `u32`: declare it so, or not at all",
            ));
        }
        Ok(())
    }

    /// How many coefficients a member of the tower has.
    pub fn degree(&self) -> usize {
        self.tower.iter().map(|adjoin| adjoin.degree).product()
    }

    fn keyword(&mut self, mut item: Cursor<'a>) -> Result<(), Error> {
        self.spelled.push((None, spell(item.tokens)));
        let Some(keyword) = item.take() else {
            return Err(item.error("expected an item: remove this `,`"));
        };
        let word = &keyword.text;
        let set = |flag: &mut Option<Span>| flag.replace(keyword.span).is_some();
        let is_repeated = match &**word {
            "carry_out" => set(&mut self.carry_out),
            "flag_free" => set(&mut self.flag_free),
            "montgomery" => set(&mut self.montgomery),
            "signed" => set(&mut self.signed),
            "lazy" => set(&mut self.lazy),
            "constant_time" => set(&mut self.constant_time),
            "adjoin" => return self.adjoin(item),
            "by" => {
                let missing = item.expected("the name of a `u32` operand after `by`");
                let key = item
                    .take()
                    .filter(|key| key.is_free_name())
                    .ok_or(missing)?;
                self.key.replace(key).is_some()
            }
            "split" => {
                let count = literal_count(item)?.filter(Signed::is_positive);
                let count = count.ok_or_else(|| {
                    item.error("`split` needs a literal count of at least 1, as in `split 4`")
                })?;
                item.take_until(|_| false);
                self.split
                    .replace(count.to_u16().unwrap_or(u16::MAX).into())
                    .is_some()
            }
            "lanes" => {
                return Err(keyword.error(
                    "`lanes` is an item of a type, as in `struct Wide over 128 limbs, lanes 8`: \
                     make this formula a `fn` of one",
                ));
            }
            "mod" => {
                return Err(
                    keyword.error("`mod` comes before `over`: write `a * b mod m over 8 limbs`")
                );
            }
            _ => {
                return Err(keyword.error(format!("unknown item `{word}`: the items are {KNOWN}")));
            }
        };
        if is_repeated {
            return Err(keyword.error(format!("`{word}` is given twice: remove one")));
        }
        if item.is_empty() {
            Ok(())
        } else {
            Err(item.expected("`,` between items"))
        }
    }

    fn adjoin(&mut self, mut item: Cursor<'a>) -> Result<(), Error> {
        let malformed =
            item.error("write `adjoin NAME.pow(DEGREE) = VALUE`, as in `adjoin i.pow(2) = -1`");
        let mut head = || {
            let name = item.take().filter(|name| name.is_free_name())?;
            item.eat(".").and(item.eat("pow"))?;
            let degree = item.group("(")?;
            item.eat("=").map(|_| (name, degree))
        };
        let (name, written) = head().ok_or(malformed)?;
        if self
            .tower
            .iter()
            .any(|other| other.name.name() == name.name())
        {
            return Err(name.error(format!("`{}` is adjoined twice: rename one", name.name())));
        }
        let degree = literal_count(written)?.and_then(|degree| degree.to_usize());
        let degree = degree.filter(|degree| (2..=MAX_DEGREE / self.degree()).contains(degree));
        let degree = degree.ok_or_else(|| {
            written.error(format!(
                "a degree is a literal from 2 up, and all of them multiply to at most {MAX_DEGREE}"
            ))
        })?;
        let value = expression::read(item)?;
        self.tower.push(Adjoin {
            name,
            degree,
            value,
        });
        Ok(())
    }

    fn operand(
        &mut self,
        token: &'a Token,
        mut item: Cursor<'a>,
        context: &Context,
        symbols: &mut Symbols,
    ) -> Result<(), Error> {
        let name = token.name();
        let twice = |what| token.error(format!("`{name}` is {what} twice: remove one"));
        let declaration = self
            .declarations
            .entry(name)
            .or_insert(Declaration::of(token));
        item.take();
        if item.eat(":").is_some() {
            let rest = item;
            let width = item.take_until(|offset| rest.has(offset, "="));
            self.spelled.push((
                Some(name),
                format!("{}: {}", token.text, spell(width.tokens)),
            ));
            let layout = Layout::read(width, context, symbols)?;
            if declaration.layout.replace(layout).is_some() {
                return Err(twice("declared"));
            }
        }
        if item.eat("=").is_some() {
            if item.is_empty() {
                return Err(item.expected(&format!("the value of `{name}` after `=`")));
            }
            if declaration.binding.replace(item.span()).is_some() {
                return Err(twice("bound"));
            }
        }
        Ok(())
    }
}

fn declares(item: Cursor) -> bool {
    item.peek().is_some_and(Token::is_name) && (item.has(1, ":") || item.has(1, "="))
}

/// Takes the tokens up to the next comma, unless that is one as in `f::<A, B>(x)`.
fn take_item<'a>(input: &mut Cursor<'a>) -> Cursor<'a> {
    let rest = *input;
    let mut angles = 0usize;
    input.take_until(|offset| {
        match &*rest.tokens[offset].text {
            "<" => angles += 1,
            ">" => angles = angles.saturating_sub(1),
            ">>" => angles = angles.saturating_sub(2),
            // After a comparison, `<` stays open; what follows the comma tells the two apart.
            "," => {
                return angles == 0
                    || !continues_arguments(Cursor::new(&rest.tokens[offset + 1..], rest.here()));
            }
            _ => {}
        }
        false
    })
}

/// Whether a `>` comes before anything that can only be an item.
fn continues_arguments(mut input: Cursor) -> bool {
    // Nobody writes longer lists of generic arguments, and the limit keeps parsing linear.
    for _ in 0..256 {
        if declares(input) || KEYWORDS.iter().any(|keyword| input.has(0, keyword)) {
            break;
        }
        if input
            .take()
            .is_some_and(|token| token.is(">") || token.is(">>"))
        {
            return true;
        }
    }
    false
}

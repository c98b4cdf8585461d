//! Reads the items after `limbs`.

use std::collections::HashMap;

use num_traits::{Signed, ToPrimitive};

use crate::clauses::{Symbols, literal_count};
use crate::text::spell;
use crate::token::Cursor;
use crate::{Error, Shape, Span, Token};

const KEYWORDS: [&str; 4] = ["carry_out", "flag_free", "montgomery", "split"];

/// What the items say of one name.
pub(crate) struct Declaration {
    pub span: Span,
    pub shape: Option<(Shape, Span)>,
    pub binding: Option<Span>,
}

pub(crate) type Declarations<'a> = HashMap<&'a str, Declaration>;

#[derive(Default)]
pub(crate) struct Items<'a> {
    pub declarations: Declarations<'a>,
    pub carry_out: Option<Span>,
    pub flag_free: Option<Span>,
    pub montgomery: Option<Span>,
    pub split: Option<u32>,
    /// Each item without its binding, and the name that it declares.
    pub spelled: Vec<(Option<&'a str>, String)>,
}

impl<'a> Items<'a> {
    /// Reads `, ITEM` until the input ends, and reports every faulty one.
    pub fn parse(mut input: Cursor<'a>, symbols: &mut Symbols) -> Result<Self, Vec<Error>> {
        let (mut items, mut errors) = (Self::default(), vec![]);
        while input.eat(",").is_some() && !input.is_empty() {
            let item = take_item(&mut input);
            let read = match item.peek() {
                Some(name) if declares(item) => items.operand(name, item, symbols),
                _ => items.keyword(item),
            };
            errors.extend(read.err());
        }
        if errors.is_empty() {
            Ok(items)
        } else {
            Err(errors)
        }
    }

    fn keyword(&mut self, mut item: Cursor<'a>) -> Result<(), Error> {
        self.spelled.push((None, spell(item.tokens)));
        let Some(keyword) = item.take() else {
            return Err(item.error("expected an item: remove this `,`"));
        };
        let word = &keyword.text;
        let is_repeated = match &**word {
            "carry_out" => self.carry_out.replace(keyword.span).is_some(),
            "flag_free" => self.flag_free.replace(keyword.span).is_some(),
            "montgomery" => self.montgomery.replace(keyword.span).is_some(),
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
            "mod" => {
                return Err(
                    keyword.error("`mod` comes before `over`: write `a * b mod m over 8 limbs`")
                );
            }
            _ => {
                let known = "`carry_out`, `split K`, `flag_free`, `montgomery`, `NAME: WIDTH` and `NAME = VALUE`";
                return Err(keyword.error(format!("unknown item `{word}`: the items are {known}")));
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

    fn operand(
        &mut self,
        token: &'a Token,
        mut item: Cursor<'a>,
        symbols: &mut Symbols,
    ) -> Result<(), Error> {
        let name = token.name();
        let twice = |what| token.error(format!("`{name}` is {what} twice: remove one"));
        let declaration = self.declarations.entry(name).or_insert(Declaration {
            span: token.span,
            shape: None,
            binding: None,
        });
        item.take();
        if item.eat(":").is_some() {
            let rest = item;
            let width = item.take_until(|offset| rest.has(offset, "="));
            self.spelled.push((
                Some(name),
                format!("{}: {}", token.text, spell(width.tokens)),
            ));
            if declaration
                .shape
                .replace((shape(width, symbols)?, width.span()))
                .is_some()
            {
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

fn shape(width: Cursor, symbols: &mut Symbols) -> Result<Shape, Error> {
    const ADVICE: &str = "write a count of limbs, `u32` or `bool`, as in `b: 8`";
    const OTHER_TYPES: [&str; 14] = [
        "u8", "u16", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
        "f64", "int",
    ];
    match width.unwrapped().tokens {
        [word] if word.is("bool") => Ok(Shape::Bool),
        [word] if word.is("u32") => Ok(Shape::Word),
        [word] if word.is("prepared") => Ok(Shape::Prepared),
        [] => Err(width.error(format!("missing width: {ADVICE}"))),
        [first, ..] if first.is("[") || first.is("&") => {
            Err(width.error(format!("not a width: {ADVICE}")))
        }
        [word] if OTHER_TYPES.contains(&&*word.text) => {
            Err(width.error(format!("not a width: {ADVICE}")))
        }
        [_, last] if last.is("limbs") || last.is("limb") => {
            Err(last.error(format!("remove `{}`: {ADVICE}", last.text)))
        }
        _ => symbols.length(width).map(Shape::Limbs),
    }
}

fn declares(item: Cursor) -> bool {
    item.peek().is_some_and(Token::is_name) && (item.has(1, ":") || item.has(1, "="))
}

/// Takes the tokens up to the next comma, unless that is one as in `f::<A, B>(x)`.
fn take_item<'a>(input: &mut Cursor<'a>) -> Cursor<'a> {
    let (rest, mut angles) = (*input, 0usize);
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

//! `#define` and its expansion, in which each token keeps the way back to the source.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::condition::Settings;
use super::token::{self, Kind, Token, Use};
use crate::{Finding, Place};

const MAX_DEPTH: usize = 256;
const MAX_TOKENS: usize = 4_000_000;
/// `#` and `##` can double a token's length without adding a token.
const MAX_BYTES: usize = 16 << 20;

pub struct Macro {
    pub name: Token,
    pub parameters: Option<Vec<Token>>,
    is_variadic: bool,
    pub body: Vec<Token>,
}

impl Macro {
    /// From what follows `#define`.
    pub fn new(tokens: &[Token]) -> Option<Self> {
        let (name, mut body) = tokens.split_first()?;
        let (mut parameters, mut is_variadic) = (None, false);
        if body
            .first()
            .is_some_and(|open| open.is("(") && !open.follows_space)
        {
            let list;
            (list, body) = body.split_at(token::closing(body, 0) + 1);
            let mut names: Vec<_> = list
                .iter()
                .filter(|token| token.kind == Kind::Word)
                .cloned()
                .collect();
            if let [.., before, dots, _] = list
                && dots.is("...")
            {
                is_variadic = true;
                names.extend(
                    (before.kind != Kind::Word).then(|| dots.respelled(Kind::Word, "__VA_ARGS__")),
                );
            }
            parameters = Some(names);
        }
        Some(Self {
            name: name.clone(),
            parameters,
            is_variadic,
            body: body.to_vec(),
        })
    }
}

enum Input {
    Token(Token),
    /// Where the innermost active macro's expansion ends.
    End,
}

#[derive(Default)]
pub struct Macros {
    pub defined: BTreeMap<Rc<str>, Rc<Macro>>,
    /// Where the macros that have been expanded are defined.
    pub used: HashSet<Place>,
    /// Every word that has been looked at.
    pub words: HashSet<Rc<str>>,
    /// They decide conditions, and stand for their values beside `#` and `##`.
    pub settings: Settings,
    /// The unset names in capitals that were pasted, each with what it was pasted to.
    pasted: BTreeSet<(Rc<str>, Rc<str>)>,
    active: Vec<Rc<str>>,
    /// What expansions have made so far.
    tokens: usize,
    bytes: usize,
}

impl Macros {
    pub fn under(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// If `ADD_ ## BITS` names nothing, and there is an `ADD_32`, then `BITS` may be set to 32.
    pub fn pasted_choices(&self) -> BTreeSet<(Rc<str>, i64)> {
        let mut choices = BTreeSet::new();
        for (stem, name) in &self.pasted {
            if !self.defined.contains_key(&*format!("{stem}{name}")) {
                let known = self.defined.keys().chain(&self.words);
                let values = known.filter_map(|word| word.strip_prefix(&**stem)?.parse().ok());
                choices.extend(values.map(|value| (name.clone(), value)));
            }
        }
        choices
    }

    /// An argument of `#` or `##`, with its value in its place if it is one setting.
    fn settled(&self, argument: &[Token]) -> Vec<Token> {
        match argument {
            [name] if let Some(value) = self.settings.get(&name.text) => {
                vec![name.respelled(Kind::Number, &value.to_string())]
            }
            _ => argument.to_vec(),
        }
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Box<Finding>> {
        self.active.clear();
        self.rescan(tokens, 0)
    }

    /// The expansion of a macro with holes for its arguments.
    pub fn expand_alone(&mut self, definition: &Macro) -> Result<Vec<Token>, Box<Finding>> {
        let hole = |name: &Token| vec![name.respelled(Kind::Hole, &name.text)];
        let holes: Vec<_> = definition.parameters.iter().flatten().map(hole).collect();
        self.active = vec![definition.name.text.clone()];
        let body = self.substitute(definition, &holes, None, 0)?;
        self.rescan(body, 0)
    }

    fn rescan(&mut self, tokens: Vec<Token>, depth: usize) -> Result<Vec<Token>, Box<Finding>> {
        let mut input: Vec<_> = tokens.into_iter().rev().map(Input::Token).collect();
        let mut output = Vec::new();
        while let Some(mut token) = self.take(&mut input) {
            if token.kind == Kind::Word && !self.words.contains(&token.text) {
                self.words.insert(token.text.clone());
            }
            let is_name = token.kind == Kind::Word && !token.is_final;
            let Some(definition) = is_name
                .then(|| self.defined.get(&token.text))
                .flatten()
                .cloned()
            else {
                output.push(token);
                continue;
            };
            token.is_final = self.active.contains(&token.text);
            let has_arguments = || {
                let next = input
                    .iter()
                    .rev()
                    .find(|next| matches!(next, Input::Token(_)));
                matches!(next, Some(Input::Token(open)) if open.is("("))
            };
            if token.is_final || (definition.parameters.is_some() && !has_arguments()) {
                output.push(token);
                continue;
            }
            let (arguments, end) = self.arguments(&definition, &mut input);
            let place = end.map_or(token.place, |end| {
                token.site_to(&end).frames.pop().unwrap_or(token.place)
            });
            let outer = token.from.clone();
            let from = Use {
                place,
                depth: outer.as_ref().map_or(0, |outer| outer.depth + 1),
                outer,
            };
            if from.depth.max(depth) > MAX_DEPTH {
                let fault = format!("nest more than {MAX_DEPTH} deep");
                return Err(refusal(&token, &fault));
            }
            self.spend(
                std::iter::once(&token).chain(arguments.iter().flatten()),
                &token,
            )?;
            let mut body = self.substitute(&definition, &arguments, Some(Rc::new(from)), depth)?;
            body.iter_mut()
                .take(1)
                .for_each(|first| first.follows_space = token.follows_space);
            self.used.insert(definition.name.place);
            self.active.push(token.text);
            input.push(Input::End);
            input.extend(body.into_iter().rev().map(Input::Token));
        }
        Ok(output)
    }

    /// Counts `tokens`, which the expansion at `at` has made, against the limits.
    fn spend<'a>(
        &mut self,
        tokens: impl IntoIterator<Item = &'a Token>,
        at: &Token,
    ) -> Result<(), Box<Finding>> {
        for token in tokens {
            self.tokens += 1;
            self.bytes += token.text.len();
        }
        if self.tokens > MAX_TOKENS || self.bytes > MAX_BYTES {
            let fault = format!(
                "expand to over {MAX_TOKENS} tokens or {} MiB",
                MAX_BYTES >> 20
            );
            return Err(refusal(at, &fault));
        }
        Ok(())
    }

    fn take(&mut self, input: &mut Vec<Input>) -> Option<Token> {
        loop {
            match input.pop()? {
                Input::Token(token) => return Some(token),
                Input::End => self.active.pop(),
            };
        }
    }

    /// The arguments that come next, and their closing parenthesis.
    fn arguments(
        &mut self,
        definition: &Macro,
        input: &mut Vec<Input>,
    ) -> (Vec<Vec<Token>>, Option<Token>) {
        let Some(parameters) = &definition.parameters else {
            return (Vec::new(), None);
        };
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.take(input);
        while let Some(token) = self.take(input) {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            let is_rest = definition.is_variadic && arguments.len() + 1 >= parameters.len();
            if depth < 0 {
                arguments.push(argument);
                return (arguments, Some(token));
            } else if depth == 0 && token.is(",") && !is_rest {
                arguments.push(std::mem::take(&mut argument));
            } else {
                argument.push(token);
            }
        }
        (arguments, None)
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        from: Option<Rc<Use>>,
        depth: usize,
    ) -> Result<Vec<Token>, Box<Finding>> {
        let argument = |token: &Token| {
            let position = definition
                .parameters
                .iter()
                .flatten()
                .position(|name| name.text == token.text)?;
            Some(arguments.get(position).map_or(&[][..], Vec::as_slice))
        };
        let (body, mut output) = (&definition.body, Vec::<Token>::new());
        let mut can_paste = false;
        for (index, token) in body.iter().enumerate() {
            let follows = |text| index > 0 && body[index - 1].is(text);
            let next = body.get(index + 1);
            if token.is("##") || (token.is("#") && next.and_then(argument).is_some()) {
                continue;
            }
            let own = Token {
                from: from.clone(),
                ..token.clone()
            };
            let mut tokens = match argument(token) {
                None => vec![own.clone()],
                Some(argument) if follows("#") => vec![stringify(&self.settled(argument), &own)],
                Some(argument) if follows("##") || next.is_some_and(|next| next.is("##")) => {
                    self.settled(argument)
                }
                Some(argument) => self.rescan(argument.to_vec(), depth + 1)?,
            };
            tokens
                .iter_mut()
                .take(1)
                .for_each(|first| first.follows_space = token.follows_space);
            self.spend(&tokens, &own)?;
            let is_pasted = follows("##") && can_paste;
            can_paste = is_pasted || !tokens.is_empty();
            match (output.last_mut().filter(|_| is_pasted), tokens.first()) {
                // In `, ## __VA_ARGS__`, the comma goes if there are no arguments.
                (Some(left), None) if left.is(",") => drop(output.pop()),
                (Some(left), Some(right)) if !left.is(",") => {
                    if right.kind == Kind::Word && !right.text.contains(char::is_lowercase) {
                        self.pasted.insert((left.text.clone(), right.text.clone()));
                    }
                    *left = paste(left, right);
                    self.spend([&*left], &own)?;
                    tokens.remove(0);
                }
                _ => {}
            }
            output.append(&mut tokens);
        }
        Ok(output)
    }
}

fn refusal(token: &Token, fault: &str) -> Box<Finding> {
    let outermost = token.uses().first().copied().unwrap_or(token.place);
    Finding::not_analysed(&outermost.into(), format!("macros here {fault}")).into()
}

fn stringify(argument: &[Token], at: &Token) -> Token {
    if argument.iter().any(|token| token.kind == Kind::Hole) {
        return at.respelled(Kind::Hole, &at.text);
    }
    let spaced = |token: &Token| {
        format!(
            "{}{}",
            if token.follows_space { " " } else { "" },
            token.text
        )
    };
    let text: String = argument.iter().map(spaced).collect();
    at.respelled(Kind::String, &format!("{:?}", text.trim_start()))
}

fn paste(left: &Token, right: &Token) -> Token {
    let text = format!("{}{}", left.text, right.text);
    let kind = match token::measure(&text) {
        _ if left.kind == Kind::Hole || right.kind == Kind::Hole => Kind::Hole,
        Some((Some(kind), length)) if length == text.len() => kind,
        _ => Kind::Other,
    };
    Token {
        is_final: false,
        ..left.respelled(kind, &text)
    }
}

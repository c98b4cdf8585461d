//! `asm volatile ("..." : outputs : inputs : clobbers)`, read from its tokens.

use super::token::{self, Kind, Token};
use crate::asm::{self, Operand, Sharing, Statement, Template};
use crate::{Language, expression, instruction};

const QUALIFIERS: [&str; 7] = [
    "volatile",
    "__volatile",
    "__volatile__",
    "inline",
    "__inline",
    "__inline__",
    "goto",
];

/// Where the parenthesis of the statement that starts at `start` opens, if one does.
pub fn opening(tokens: &[Token], start: usize) -> Option<usize> {
    tokens[start].is_asm().then_some(())?;
    let words = tokens[start + 1..]
        .iter()
        .take_while(|token| matches!(token.kind, Kind::Word | Kind::Hole));
    let open = start + 1 + words.count();
    tokens.get(open)?.is("(").then_some(open)
}

/// The words that stand in asm statements where only a macro could.
pub fn unknown_words(tokens: &[Token]) -> Vec<&str> {
    let mut words = Vec::new();
    for start in 0..tokens.len() {
        let Some(open) = opening(tokens, start) else {
            continue;
        };
        let inside = &tokens[open + 1..=token::closing(tokens, open)];
        let outermost = token::outermost(inside).map(|index| &inside[index]);
        let candidates = tokens[start + 1..open].iter().chain(outermost);
        let is_unknown =
            |word: &&Token| word.kind == Kind::Word && !QUALIFIERS.contains(&&*word.text);
        words.extend(candidates.filter(is_unknown).map(|word| &*word.text));
    }
    words
}

/// `tokens` run from `asm` to the closing parenthesis. `None` if it is for another processor.
pub fn read(tokens: &[Token], open: usize, is_in_device_code: bool) -> Option<Statement> {
    let inside = tokens.get(open + 1..tokens.len() - 1).unwrap_or_default();
    let (mut sections, mut start) = (Vec::new(), 0);
    for index in
        token::outermost(inside).filter(|&index| matches!(&*inside[index].text, ":" | "::"))
    {
        sections.push(&inside[start..index]);
        sections.extend(inside[index].is("::").then_some(&[][..]));
        start = index + 1;
    }
    sections.push(&inside[start..]);

    // PTX has no registers to clobber.
    let mut clobbers = sections.get(3).copied().unwrap_or_default().iter();
    if clobbers.any(|it| it.kind == Kind::String && !matches!(&*it.text, "\"memory\"" | "\"cc\"")) {
        return None;
    }
    let mut template = template(sections[0]);
    let mut operands: Vec<Operand> = Vec::new();
    for (section, is_output) in sections[1..].iter().zip([true, false]) {
        let mut start = 0;
        // nvcc does not insist on the commas, so an operand ends with its parentheses.
        for open in token::outermost(section).filter(|&index| section[index].is("(")) {
            let end = token::closing(section, open) + 1;
            start += usize::from(section[start].is(","));
            match operand(&section[start..end], open - start, is_output, &mut operands) {
                Ok(operand) => operands.push(operand),
                Err(Unusable::Foreign) => return None,
                Err(Unusable::Unreadable) => template = Err(&section[start]),
            }
            start = end;
        }
        if let Some(rest) = section[start..].iter().find(|token| !token.is(",")) {
            template = Err(rest);
        }
    }
    let qualifiers = &tokens[1..open];
    if let Some(unknown) = qualifiers
        .iter()
        .find(|word| !QUALIFIERS.contains(&&*word.text))
    {
        template = Err(unknown);
    }

    let mut site = tokens[open].site_to(&tokens[tokens.len() - 1]);
    // `asm` itself may come from `#define asm`, and then stands where that is used.
    let keyword = tokens[0].site().frames.get(site.frames.len() - 1).copied();
    let is_adjacent = |keyword: &crate::Place, rest: &crate::Place| {
        keyword.file == rest.file && keyword.end <= rest.start
    };
    if let (Some(keyword), Some(rest)) = (keyword, site.frames.last_mut())
        && is_adjacent(&keyword, rest)
    {
        *rest = keyword.to(*rest);
    }
    site.statement = site.frames.last().copied();
    operands
        .iter_mut()
        .for_each(|operand| operand.site.statement = site.statement);
    let has_outputs = operands.iter().any(|operand| operand.output.is_some());
    let is_for_gpu = is_in_device_code && !operands.is_empty();
    let strings = sections[0]
        .iter()
        .filter(|token| token.kind == Kind::String);
    let has_other_text =
        strings.clone().count() > 0 && !strings.into_iter().any(|it| asm::looks_like_ptx(&it.text));
    // An operand that cannot be read may be PTX's, and so may a piece such as `"add.cc"`.
    let may_be_ptx = sections[1..]
        .iter()
        .take(2)
        .any(|section| !section.is_empty())
        || is_in_device_code
        || sections[0]
            .iter()
            .any(|it| instruction::mentions_flag(&it.text));
    if template.is_err() && has_other_text && !may_be_ptx {
        return None;
    }
    Some(Statement {
        language: Language::Cuda,
        template: template.map_err(Token::site),
        operands,
        // A statement without outputs would be pointless if it were not volatile.
        is_volatile: !has_outputs
            || qualifiers
                .iter()
                .any(|word| word.text.contains("volatile") || word.is("goto")),
        is_for_gpu,
        site,
    })
}

fn template(tokens: &[Token]) -> Result<Template, &Token> {
    let mut template = Template::default();
    for token in tokens {
        match token.kind {
            Kind::String => {
                template.push_literal(&token.text, token.place, token.uses(), Language::Cuda)
            }
            _ => return Err(token),
        }
    }
    Ok(template)
}

enum Unusable {
    /// Its constraint is not one of PTX's.
    Foreign,
    Unreadable,
}

/// `[name] "constraint" (expression)`, whose parenthesis opens at `open`.
fn operand(
    tokens: &[Token],
    open: usize,
    is_output: bool,
    earlier: &mut [Operand],
) -> Result<Operand, Unusable> {
    let (name, strings) = match &tokens[..open] {
        [bracket, name, _, strings @ ..] if bracket.is("[") => {
            (Some(name.text.to_string()), strings)
        }
        strings => (None, strings),
    };
    let constraint = template(strings).map_err(|_| Unusable::Unreadable)?.text;
    let value = Some(expression::spell(&tokens[open..]));
    let site = tokens[0].site_to(&tokens[tokens.len() - 1]);
    let mut operand = Operand {
        name,
        site,
        ..Operand::default()
    };
    match constraint.trim_start_matches(['=', '+', '&']) {
        class @ ("c" | "h" | "r" | "l" | "q" | "f" | "d") => operand.class = Some(class.to_owned()),
        "n" | "i" => {}
        // nvcc pastes a constant string into the template.
        "C" | "" => return Err(Unusable::Unreadable),
        other => {
            let number: usize = other.parse().map_err(|_| Unusable::Foreign)?;
            let output = earlier.get_mut(number).ok_or(Unusable::Unreadable)?;
            (output.input, output.sharing) = (value.clone(), Sharing::SameExpression);
            operand.tied_to = Some(number);
        }
    }
    let is_read = !is_output || constraint.contains('+');
    operand.sharing = match (is_output && !constraint.contains('&'), is_read) {
        (false, _) => Sharing::None,
        (true, true) => Sharing::SameExpression,
        (true, false) => Sharing::Any,
    };
    operand.input = value.clone().filter(|_| is_read);
    operand.output = value.filter(|_| is_output);
    Ok(operand)
}

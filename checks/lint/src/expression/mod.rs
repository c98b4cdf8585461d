//! An expression of the host language is known only by its tokens, joined by spaces: `a [ i ]`.
//! That is enough to see that two are the same, and that a write to `i` changes this one.

mod term;

pub use term::Term;

/// Without the parentheses and integer casts around it, and with one spelling for a field.
pub fn spell(tokens: &[impl AsRef<str>]) -> String {
    let tokens: Vec<&str> = tokens.iter().map(AsRef::as_ref).collect();
    let text = bare(&tokens).join(" ");
    match text.contains("->") {
        true => format!(" {text}")
            .replace(" this -> ", " ")
            .replace(" -> ", " . ")[1..]
            .to_owned(),
        false => text,
    }
}

fn bare<'t, 'a>(mut tokens: &'t [&'a str]) -> &'t [&'a str] {
    loop {
        tokens = match tokens {
            ["(", inner @ .., ")"] if is_group(tokens) => inner,
            ["(", "unsigned", "int" | "long", ")", rest @ ..] => rest,
            ["(", ty, ")", rest @ ..] if is_integer_type(ty) && !rest.is_empty() => rest,
            ["static_cast", "<", _, ">", rest @ ..] if is_group(rest) => rest,
            [ty, rest @ ..] if is_integer_type(ty) && is_group(rest) => rest,
            [rest @ .., "as", _] => rest,
            _ => return tokens,
        }
    }
}

/// Whether the first token is a parenthesis that the last one closes.
fn is_group(tokens: &[&str]) -> bool {
    let mut depth = 0;
    let closing = tokens.iter().position(|&token| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    });
    tokens.len() > 1 && closing == Some(tokens.len() - 1)
}

/// Whether a word is, by its look, the name of an integer type.
pub fn is_integer_type(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word.ends_with("_t")
        || matches!(
            stem,
            "int" | "uint" | "unsigned" | "long" | "ulong" | "bool" | "usize"
        )
        || (matches!(stem, "u" | "i") && matches!(&word[1..], "8" | "16" | "32" | "64" | "128"))
}

/// The variables in it, without the names of fields and methods.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let previous = std::iter::once("").chain(text.split(' '));
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || "_%$".contains(c));
    let words = previous.zip(text.split(' '));
    words.filter_map(move |(previous, word)| {
        (is_name(word) && word != "%" && previous != ".").then_some(word)
    })
}

/// Whether `part` is `text` or a run of its tokens.
pub fn mentions(text: &str, part: &str) -> bool {
    text == part
        || (text.len() > part.len()
            && text.match_indices(part).any(|(start, _)| {
                let (before, after) = (&text[..start], &text[start + part.len()..]);
                (before.is_empty() || before.ends_with(' '))
                    && (after.is_empty() || after.starts_with(' '))
            }))
}

/// The value of an integer literal of C++ or Rust.
pub fn integer(text: &str) -> Option<u64> {
    text.starts_with(|c: char| c.is_ascii_digit())
        .then_some(())?;
    let text = text.replace(['_', '\''], "").to_ascii_lowercase();
    let digits = text.split(['u', 'i', 'l']).next()?;
    (!text.contains(' ')).then_some(())?;
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok(),
        None => digits.parse().ok(),
    }
}

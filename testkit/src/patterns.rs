//! Many texts from one.

/// Expands each `<a b c>` into all its choices. `~` is the empty choice, and `<8>` stays as it is.
pub fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('<') else {
        return vec![pattern.to_owned()];
    };
    let (choices, after) = rest.split_once('>').expect("the choices are closed");
    let heads: Vec<_> = match choices.contains(' ') {
        true => choices
            .split(' ')
            .map(|choice| choice.trim_matches('~').to_owned())
            .collect(),
        false => vec![format!("<{choices}>")],
    };
    let tails = expand(after);
    let with = |head: String| {
        tails
            .iter()
            .map(move |tail| format!("{before}{head}{tail}"))
    };
    heads.into_iter().flat_map(with).collect()
}

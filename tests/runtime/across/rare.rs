//! `if rare(c)` means what `if c` does, and its first side is behind a branch.

use carry_chain::Kernel;
use carry_chain_testkit::sweep::{Case, any_schedule};
use carry_chain_testkit::{Random, formula};

/// `text`, with each condition made rare. A block inside a condition is in parentheses.
fn with_rare_conditions(text: &str) -> String {
    let mut written = String::new();
    // How many parentheses are open, and how many were at each `if` whose condition has not ended.
    let mut depth = 0;
    let mut conditions = Vec::new();
    for letter in text.chars() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '{' if conditions.pop_if(|start| *start == depth).is_some() => written += ") ",
            _ => {}
        }
        written.push(letter);
        if written.ends_with("if ") {
            written += "rare(";
            conditions.push(depth);
        }
    }
    written
}

#[test]
fn random_formulas_mean_the_same_with_rare_conditions() {
    let random = &mut Random::new(10);
    let families = [
        formula::whole_language,
        formula::signed,
        formula::modular,
        formula::products,
    ];
    let mut left = 60;
    for write in families.iter().cycle() {
        let text = with_rare_conditions(&write(random));
        // A condition on a secret is refused.
        if text.contains("rare(") && carry_chain_syntax::parse(&text).is_ok() {
            Case::of(&text, 37, random, any_schedule).check_on_the_emulator();
            left -= 1;
        }
        if left == 0 {
            break;
        }
    }
}

#[test]
fn only_the_branch_has_what_only_its_side_needs() {
    let text = "if rare(a == b) { [a * b, a * a] } else { [a + b, b] } mod bn254::Fq over 8 limbs, adjoin u.pow(2) = -1";
    let ptx = Kernel::new(text).unwrap().ptx().unwrap();
    let (_, entry) = ptx.split_once(".entry").unwrap();
    let parts = Vec::from_iter(entry.split(" bra "));
    let multiplies = |part: &&str| part.contains("madc") || part.contains("call");
    assert_eq!(
        Vec::from_iter(parts.iter().map(multiplies)),
        [false, true, false],
        "{ptx}"
    );
}

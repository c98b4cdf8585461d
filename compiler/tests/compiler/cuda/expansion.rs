//! What `expand` does to a source's text.

use carry_chain_compiler::cuda::{self, ExpandError};

const STATEMENT: &str = "carry_chain!< d = a - b over 2 limbs >;";

/// The expansion without the lines that come before the source's first.
fn expand(source: &str, path: &str) -> Result<String, ExpandError> {
    let mut text = cuda::expand(source, path)?;
    if text != source {
        let start = if text.starts_with('\u{feff}') { 3 } else { 0 };
        let line = format!("#line 1 \"{path}\"");
        let rest = &text[text.find(&line).unwrap() + line.len()..];
        let end = text.len() - rest.len() + if rest.starts_with("\r\n") { 2 } else { 1 };
        text.replace_range(start..end, "");
    }
    Ok(text)
}

#[test]
fn comments_and_strings_are_left_alone() {
    for source in [
        "",
        "// @\nint x;",
        "/* @\n@ */",
        "// continued \\\n@\n",
        "// continued \\\r\n@\r\n",
        r#"auto s = "@", t = "\"@";"#,
        "auto s = \"a\\\r\n@\";",
        "auto s = R\"x(\")\" @\n@)x\";",
        "auto s = u8R\"(\" @\n@)\"; auto t = LR\"(\n@)\";",
        r#"char c = '"'; auto s = "@";"#,
        r#"int n = 1'000; auto s = "'@";"#,
        "my_@",
        "#if 0\n@ don't carry_chain!( \n#if 1\n@\n#else\n@\n#endif\n@\n#endif\n",
        "#if 1\n#elif X\n@\n#else\n@\n#endif\n # if (false) // why\r\n@\r\n#endif",
        "#error write @\n",
        "bool b = carry_chain != 0, c = carry_chain < 1;",
    ] {
        let source = source.replace('@', STATEMENT);
        assert_eq!(expand(&source, "x.cu").unwrap(), source);
    }
}

#[test]
fn a_statement_is_found_after_anything() {
    let expansion = expand(STATEMENT, "x.cu").unwrap();
    for source in [
        "\u{feff}@",
        "@@",
        "#error don't\n@",
        r#"char c = '"'; @ auto s = "\\"; @"#,
        "int n = 0xf'f; @ /* é */ @ // '",
        "#include <a/b.h>\r\n@\r\n",
        "// a comment\r@\r#error it's\r@",
        "#if 0\n#else\n@\n#endif\n@\n#if 0 \\\n || X\n@\n#elif Y\n@\n#endif\n#ifdef X\n@\n#endif",
    ] {
        let found = expand(&source.replace('@', STATEMENT), "x.cu").unwrap();
        assert_eq!(found, source.replace('@', &expansion));
    }
}

#[test]
fn lines_keep_their_numbers_and_their_ends() {
    let source = "before\ncarry_chain ! < d, c = // why >;\n (a >> 3) - (b > a)\n\n over 2 limbs, /* two\nlines */\n\
                  b = first(x >\n y), carry_out\n> ; after\n#define M \\\n carry_chain!< d = a \\\n over 1 limb >;\nlast";
    for source in [source.to_owned(), source.replace('\n', "\r\n")] {
        let found = expand(&source, "x.cu").unwrap();
        for mark in [
            "before",
            "// why >;",
            "/* two",
            "lines */",
            "first(",
            "after",
            "#define",
            "last",
        ] {
            let line = |text: &str| text.lines().position(|line| line.contains(mark));
            assert_eq!(line(&found), line(&source), "{mark}");
        }
        for part in ["\n", "\r\n", "\\\n", "\\\r\n", "#"] {
            assert_eq!(
                found.matches(part).count(),
                source.matches(part).count(),
                "{part:?}"
            );
        }
        assert_eq!(expand(&found, "x.cu").unwrap(), found);
    }
}

#[test]
fn every_faulty_statement_is_drawn_on_the_source() {
    let source = "void f() {
    carry_chain!< d = a - b over 0 limbs >;
    carry_chain!< d = a - b over 4 limbs, a = [x, y, z] >;
    carry_chain!< d = a - b over 2 limbs, d = [x, , y] >;
    carry_chain!< d = a + c over 2 limbs, c: bool = [x] >;
    carry_chain!< d = a - b over 4 limbs, carry_out >;
    carry_chain!< a - b over 4 limbs >;
    carry_chain!(d = a - b over 4 limbs);
    carry_chain!< d = a - b over 4 limbs;
    carry_chain!< d = a - b over 4 limbs >
}";
    let drawn = |source: &str| expand(source, "x.cu").unwrap_err().to_string();
    assert_eq!(drawn(&source.replace('\n', "\r")), drawn(source));
    insta::assert_snapshot!(expand(source, "x.cu").unwrap_err().to_string());
}

#[test]
fn any_prefix_of_a_source_is_expanded_or_refused() {
    let source =
        "/* é */ carry_chain!< d, c = (a >> 1) - b over 2 limbs, a = [f(\"é\"), 'x'], carry_out >;";
    let name = source.find('<').unwrap();
    for (end, _) in source.char_indices() {
        assert_eq!(expand(&source[..end], "x.cu").is_ok(), end <= name, "{end}");
    }
}

#[test]
fn the_expansion_is_deterministic() {
    insta::assert_snapshot!(cuda::expand(STATEMENT, "x.cu").unwrap());
}

#[test]
fn a_path_stays_text() {
    let found = cuda::expand(STATEMENT, "c:\\\"\n#error").unwrap();
    assert!(
        found.contains("\n#line 1 \"c:\\\\\\\"?#error\"\n"),
        "{found}"
    );
}

use carry_chain_ptx::ast::{Instruction, Operand, Position, Statement, StatementKind};
use carry_chain_ptx::{Scoped, parse, parse_statements};

const MODULE: &str = r#"// head
.version 8.5
.target sm_90, debug
.address_size 64
.extern .func (.param .b32 out) helper(.param .align 8 .b8 in[16]);
.global .align 4 .u32 table[2][2] = {{1, -2}, {0x10, 010}}, other;
.global .u64 pointer = generic(table)+4;
.extern .shared .align 16 .b8 dynamic[];
.visible .entry k(.param .u64 .ptr .global .align 1 p, .param .u32 n)
.maxntid 256, 1, 1
{
    .reg .b32 %r<3>, t;
    .loc 1 7 3, function_name $L__info_string0+2, inlined_at 1 20 5
    // begin inline asm
    { .reg.u32 t; L: add.cc.u32 t, %r1, %tid.x; bra L; } // beside
L:  @!%p1 wgmma.unknown.L1::no_allocate {t, _}, [%r2+-4];
    call.uni (retval0),
        helper, (param0);
    bra L;
}
.file 1 "/src" "a.cu", 1, 2
.section .debug_str { $L__info_string0: .b8 95, 0
.b32 .debug_abbrev }
$L__sec_end0: .section .debug_aranges { .b84,255 .b64 $L__sec_end0-$L__func_begin0 }
"#;

fn instructions(statements: &[Statement]) -> Vec<&Instruction> {
    let kinds = statements.iter().map(|statement| &statement.kind);
    kinds
        .filter_map(|kind| match kind {
            StatementKind::Instruction(instruction) => Some(instruction),
            _ => None,
        })
        .collect()
}

#[test]
fn reads_a_module() {
    let module = parse(MODULE).unwrap();
    assert_eq!(
        (module.version, module.file(1)),
        (Some((8, 5)), Some("/src/a.cu"))
    );
    assert_eq!(module.comments, [(1, "head".to_owned())]);
    let sizes: Vec<_> = module
        .variables
        .iter()
        .map(|variable| variable.size())
        .collect();
    assert_eq!(sizes, [Some(16), Some(4), Some(8), None]);
    let initializer = |index: usize| module.variables[index].initializer.clone().unwrap();
    assert_eq!(initializer(0).to_string(), "{{1, -2}, {16, 8}}");
    assert_eq!(initializer(2), Operand::Generic("table".into(), 4));
    assert!(module.function("helper").is_none());

    let kernel = module.entries().next().unwrap();
    assert_eq!(
        (
            kernel.parameters[0].space.as_str(),
            kernel.parameters[0].align
        ),
        ("param", None)
    );
    assert_eq!(kernel.directives[0].arguments, ["256", "1", "1"]);
    let body = kernel.body.as_ref().unwrap();
    let StatementKind::Location(location) = body[2].kind else {
        panic!("{:?}", body[2])
    };
    assert_eq!(
        location.inlined_at,
        Some(Position {
            file: 1,
            line: 20,
            column: 5
        })
    );
    assert_eq!(
        (body[3].line, &body[3].kind),
        (14, &StatementKind::Comment("begin inline asm".into()))
    );
    assert_eq!(&MODULE[body[7].span.clone()], "add.cc.u32 t, %r1, %tid.x;");
}

#[test]
fn braces_scope_registers_and_labels() {
    let scoped = Scoped::new(parse(MODULE).unwrap().function("k").unwrap());
    let texts: Vec<_> = instructions(&scoped.statements)
        .iter()
        .map(|i| i.to_string())
        .collect();
    let expected = [
        "add.cc.u32 t#5, %r1, %tid.x;",
        "bra L#5;",
        "@!%p1 wgmma.unknown.L1::no_allocate {t, _}, [%r2+-4];",
        "call.uni (retval0), helper, (param0);",
        "bra L;",
    ];
    assert_eq!(texts, expected);
    let ty = |name| scoped.variable(name).map(|variable| variable.ty.as_str());
    assert_eq!(
        [ty("t#5"), ty("t"), ty("%r2"), ty("%p1")],
        [Some("u32"), Some("b32"), Some("b32"), None]
    );
    assert_eq!(
        (scoped.label("L#5"), scoped.label("L")),
        (Some(6), Some(11))
    );
}

#[test]
fn reads_templates_and_constant_expressions() {
    let template = "} { x %0|p, %%laneid, (1 << 4) - 2*3, -8 >> 1, ~0 >> 60, 0f3F800000, -1.5e-3, [%1+%2], !q;";
    let statements = parse_statements(template).unwrap();
    let instruction = instructions(&statements)[0];
    assert_eq!(
        instruction.to_string(),
        "x %0|p, %laneid, 10, -4, 15, 0f3F800000, -1.5e-3, [%1+%2], !q;"
    );
    assert_eq!(instruction.operands[7].names(), ["%1", "%2"]);
}

#[test]
fn files_as_saved_read_the_same() {
    let saved = format!("\u{feff}{}\0", MODULE.replace('\n', "\r\n"));
    assert_eq!(
        parse(&saved).unwrap().variables,
        parse(MODULE).unwrap().variables
    );
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let error = |text: &str| parse_statements(text).unwrap_err().to_string();
    let missing = "PTX line 2: `add` lacks an operand, a comma or its semicolon";
    assert_eq!(error("\nadd.u32 a, b, c\nadd.u32 a, b, c;"), missing);
    assert_eq!(
        error("ret"),
        "PTX line 1: expected `;`, found the end of the text"
    );
    assert!(error(&"{".repeat(100_000)).contains("nested more than 256"));
    assert!(error(&format!("mov a, {}", "(".repeat(100_000))).contains("nested more than 256"));
}

#[test]
fn damaged_text_never_panics() {
    let cut = (0..MODULE.len()).map(|end| MODULE[..end].to_owned());
    let holed = (1..MODULE.len()).map(|at| format!("{}é{}", &MODULE[..at - 1], &MODULE[at..]));
    assert!(cut.chain(holed).filter(|text| parse(text).is_err()).count() > MODULE.len());
}

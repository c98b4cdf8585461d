//! Listings as people paste them.

use carry_chain_sass::{Error, Function, read};

fn only(listing: &str) -> Function {
    let mut functions = read(listing).unwrap();
    assert_eq!(functions.len(), 1);
    functions.remove(0)
}

#[test]
fn each_instruction_is_explained() {
    let rows: [(&str, &[&str]); 11] = [
        (
            "FMAD R6, -R6, c [0x1] [0x1], R5",
            &[
                "R6 = -R6 * c[0x1][0x1] + R5",
                "constant bank 1, offset 1",
                "not fused",
            ],
        ),
        (
            "FFMA.FTZ R0, -R0, R0, R2",
            &[
                "R0 = -R0 * R0 + R2",
                "fused: rounded once",
                "subnormals flushed to zero",
            ],
        ),
        (
            "MOV32I R4, 0x7ae147ae",
            &["R4 = 0x7ae147ae", "32-bit immediate"],
        ),
        ("MOV32I R5, 0x3ff3ae14", &["R5:R4 is now the double 1.23"]),
        (
            "RED.E.ADD.F64.RN [R2], R4",
            &[
                "atomically adds the double in R5:R4",
                "at R3:R2, returning nothing",
                ".E 64-bit address",
            ],
        ),
        (
            "IMAD.U32.U32 R8.CC, R0, R1, R2",
            &["R8 = R0 * R1 + R2", "sets the carry flag", "chain 1 starts"],
        ),
        (
            "IMAD.U32.U32.HI.X R9, R0, R1, R3",
            &["R9 = high32(R0 * R1) + R3 + carry flag", "chain 1 ends"],
        ),
        ("IADD32I RZ.CC, -R0, -0x1", &["only sets the carry flag"]),
        (
            "{ @!P1 IADD.X R1, R2, R3",
            &["R1 = R2 + R3 + carry flag", "P1", "dual issue"],
        ),
        (
            "LDG.E R0, [R4] }",
            &["global memory at R5:R4", "dual issue"],
        ),
        ("FROB R1, R2", &["unknown opcode FROB"]),
    ];
    let function = only(&rows.map(|row| row.0).join("\r\n"));
    assert_eq!(
        (function.lines.len(), function.summary.unknown),
        (rows.len(), 1)
    );
    for (line, (_, parts)) in function.lines.iter().zip(rows) {
        for part in parts {
            assert!(line.explanation.contains(part), "{part}: {line:?}");
        }
    }
}

#[test]
fn a_carry_travels_in_a_predicate_from_volta() {
    let function = only(
        "\tcode for sm_90
        \t\tFunction : subtract
        /*0000*/    IADD3 R12, P0, R4, -R12, RZ ;             /* 0x8000000c040c7210 */
                                                              /* 0x004fc80007f1e0ff */
        /*0010*/    IMAD.WIDE.U32 R2, R6, R7, R2 ;
        /*0020*/    IADD3.X R13, P0, R5, ~R13, RZ, P0, !PT ;
        /*0030*/    IMAD R8, R4, R5, RZ ;
        /*0040*/    IMAD.HI.U32 R9, R4, R5, RZ ;
        /*0050*/    STL [R1], R9 ;",
    );
    assert_eq!(
        (function.name.as_deref(), function.target),
        (Some("subtract"), Some(90))
    );
    for (line, part) in [
        (0, "R12 = R4 - R12, carry out to P0"),
        (1, "R3:R2 = R6 * R7 + R3:R2"),
        (2, "R13 = R5 + ~R13 + carry P0"),
        (2, "P0 from 0000"),
        (3, "unfused: the other half is at 0040"),
    ] {
        assert!(
            function.lines[line].explanation.contains(part),
            "{part}: {function}"
        );
    }
    let summary = function.summary;
    assert_eq!(
        (
            summary.unfused_products,
            summary.local_stores,
            summary.registers
        ),
        (1, 1, 14)
    );
    assert_eq!(summary.multiplier_ceiling(), Some(8.19e12 / 2.5));
}

#[test]
fn a_predicate_before_the_result_of_lea_is_a_second_output() {
    let explain = |predicate: &str| {
        let function = only(&format!(
            "/*0008*/ LEA R2.CC, R0, c[0x0][0x140], 0x3;
             /*0010*/ LEA.HI.X {predicate} R3, R0, c[0x0][0x144], RZ, 0x3;"
        ));
        function.lines[1].explanation.clone()
    };
    for text in [explain(""), explain("P0,")] {
        let formula = "R3 = high32(0:R0 << 3) + c[0x0][0x144] + carry flag ";
        assert!(text.starts_with(formula), "{text}");
        assert!(text.ends_with("[chain 1 ends, CC from 0008]"), "{text}");
    }
    assert!(explain("P0,").contains("P0 is a second output"));
}

/// nvdisasm's life ranges cannot tell these from their opposites.
#[test]
fn directions_and_choices_are_right() {
    for (instruction, formula) in [
        ("I2F.U32.RP R0, R1", "R0 = R1 converted from u32 to f32"),
        ("F2I.U32.TRUNC R0, R1", "R0 = R1 converted from f32 to u32"),
        ("F2F.F64.F32 R2, R1", "R3:R2 = R1 converted from f32 to f64"),
        (
            "VIADDMNMX.U32 R0, R1, -0x78000001, R1, PT",
            "R0 = min(R1 - 0x78000001, R1)",
        ),
        (
            "IMNMX.U64 PT, PT, R4, R6, R8, !PT, !PT",
            "R5:R4 = max(R7:R6, R9:R8)",
        ),
        (
            "PRMT.RC8 R0, R1, R2, R3",
            "R0 = four copies of byte R2 of R3:R1",
        ),
        (
            "IMMA.16832.U8.U8 R4, R8.ROW, R2.COL, RZ",
            "R7:R6:R5:R4 = R11:R10:R9:R8 * R3:R2,",
        ),
        (
            "LEA R3, P0, -R2, R4, 0x1",
            "R3 = -(R2 << 1) + R4, carry out to P0",
        ),
        (
            "LEA.HI R5, -R4, R6, R5, 0x1",
            "R5 = -high32(R5:R4 << 1) + R6",
        ),
        (
            "LDG.E.SYS R0, [R4.64+UR8+0x4]",
            "R0 = 32 bits of global memory at R5:R4 + UR9:UR8 + 4",
        ),
        // A form that is not known must not be taken for one that is.
        (
            "IADD3 P0, R1, R2, R3",
            "an integer addition, with operands in an unknown form",
        ),
    ] {
        let text = &only(instruction).lines[0].explanation;
        assert!(text.starts_with(formula), "{text}");
    }
}

#[test]
fn other_text_is_refused() {
    assert_eq!(read("").unwrap_err(), Error::Empty);
    assert_eq!(read("Dear reader,\nhello.").unwrap_err(), Error::Empty);
    assert_eq!(
        read(".version 6.0\nadd.u32 x, y, z;").unwrap_err(),
        Error::Ptx
    );
}

#[test]
fn no_part_of_an_instruction_causes_a_panic() {
    let text = "/*0a10*/ @!P0 IMAD.WIDE.U32.X R254, P1, -|R2|.reuse, c[0x0][R3+-0x10], desc[UR4][R2.64+0x8], `(é) ;";
    for (end, _) in text.char_indices() {
        for piece in [&text[..end], &text[end..]] {
            assert!(read(piece).map_or(true, |functions| !functions[0].to_string().is_empty()));
        }
    }
}

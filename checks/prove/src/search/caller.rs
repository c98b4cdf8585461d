//! A kernel that calls a device function for each row, so that the emulator can run it.

use crate::interface::Interface;
use crate::passing::Passing;
use carry_chain_ptx::ast::Function;

pub const NAME: &str = "carry_chain_caller";

/// Text to put after the module.
pub fn kernel(interface: &Interface, function: &Function) -> String {
    let columns = interface.results.iter().chain(&interface.operands);
    let (mut parameters, mut arguments, mut body) = (String::new(), Vec::new(), String::new());
    for (index, (column, parameter)) in columns.zip(&function.parameters).enumerate() {
        let (name, ty) = (format!("{NAME}_argument{index}"), &parameter.ty);
        let length = String::from_iter(
            parameter
                .dimensions
                .iter()
                .flatten()
                .map(|length| format!("[{length}]")),
        );
        let align = parameter
            .align
            .map_or(String::new(), |align| format!(".align {align} "));
        parameters += &format!(".param .u64 {NAME}_{index}, ");
        body += &format!(
            ".param {align}.{ty} {name}{length};
            ld.param.u64 %pointer, [{NAME}_{index}];
            mad.lo.u64 %pointer, %row, {}, %pointer;\n",
            column.bytes
        );
        if column.passing == Passing::Value {
            let bits = 8 * column.cell_bytes();
            for offset in (0..column.bytes).step_by(4) {
                body += &format!(
                    "ld.u{bits} %word, [%pointer+{offset}]; st.param.b32 [{name}+{offset}], %word;\n"
                );
            }
        } else {
            body += &format!("st.param.b64 [{name}], %pointer;\n");
        }
        arguments.push(name);
    }
    format!(
        "\n.visible .entry {NAME}({parameters}.param .u64 {NAME}_count) {{
            .reg .u32 %block, %threads, %word;
            .reg .u64 %row, %count, %pointer;
            .reg .pred %past;
            mov.u32 %block, %ctaid.x;
            mov.u32 %threads, %ntid.x;
            mov.u32 %word, %tid.x;
            cvt.u64.u32 %row, %word;
            mad.wide.u32 %row, %block, %threads, %row;
            ld.param.u64 %count, [{NAME}_count];
            setp.ge.u64 %past, %row, %count;
            @%past ret;
            {{
            {body}
            call {}, ({});
            }}
            ret;
        }}\n",
        function.name,
        arguments.join(", ")
    )
}

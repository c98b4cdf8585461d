//! The bodies in `kernels/`, each put in a kernel with one result and two operands.

use crate::parse;

pub struct Written {
    pub spec: &'static str,
    pub ptx: String,
}

macro_rules! bodies {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("kernels/", $name, ".ptx")))),*] };
}

pub const BODIES: [(&str, &str); 11] = bodies!(
    "branch",
    "predicates",
    "differing",
    "constant",
    "stride",
    "loop",
    "fields",
    "products",
    "lazy",
    "negation",
    "signs"
);

pub fn written(name: &str) -> Written {
    let body = BODIES.iter().find(|body| body.0 == name).unwrap().1;
    let field = |prefix| {
        body.lines()
            .filter_map(move |line| line.strip_prefix(prefix))
    };
    let spec = field("// spec: ").next().unwrap();
    let module = Vec::from_iter(field("// module: ")).join("\n");
    let parsed = parse(spec);
    let bytes = 4 * parsed.words(&parsed.limbs).unwrap();
    let pointers = ["out", "a", "b"].map(|name| {
        format!("ld.param.u64 %{name}_start, [{name}_in]; mad.lo.u64 %{name}, %row, {bytes}, %{name}_start;")
    });
    let pointers = pointers.join(" ");
    let ptx = format!(
        ".version 7.0\n.target sm_75\n.address_size 64\n{module}
        .visible .entry k(.param .u64 out_in, .param .u64 a_in, .param .u64 b_in, .param .u64 count) {{
        .reg .u32 %block, %threads, %thread, %a<3>, %b<3>, %r<8>; .reg .pred %p<3>;
        .reg .u64 %row, %count, %out, %a, %b, %out_start, %a_start, %b_start, %d<4>;
        mov.u32 %block, %ctaid.x; mov.u32 %threads, %ntid.x; mov.u32 %thread, %tid.x; cvt.u64.u32 %row, %thread;
        mad.wide.u32 %row, %block, %threads, %row; ld.param.u64 %count, [count]; setp.ge.u64 %p0, %row, %count; @%p0 ret;
        {pointers}\n{body}ret;\n}}\n"
    );
    Written { spec, ptx }
}

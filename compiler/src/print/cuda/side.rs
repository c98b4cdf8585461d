//! Tells the device's pass from the host's without `#ifdef`, which no macro's body can hold.
//!
//! The test rests on tokens that parse in two ways. With `G` a pointer to a `char(long)`:
//!
//! | In | `G(long(__CUDA_ARCH__))` is | so calling it gives |
//! |---|---|---|
//! | the device's pass | a value, `G(long(900))` | a `char` |
//! | the host's pass | a function type, `G(long name)` | a `G` |
//!
//! Only `__typeof__` takes both a value and a function type, and NVRTC does not have it. But there
//! GNU's keywords are ordinary names, so a parameter list that declares nothing to other compilers
//! declares them to NVRTC, with types that give the device's answer.
//!
//! nvcc defines `__CUDA_ARCH__` after all in its last pass over the host's code. By then it has
//! replaced the operand of a `sizeof` in an enum by its type, so the whole test must be one.

use super::code::Names;

/// The declarations that the test needs, and the constant that is true on the device.
pub fn is_device(names: &Names) -> (String, String) {
    let [g, f, size] = ["g", "f", "size"].map(|name| names.local(name));
    let keywords = format!("char(__typeof__({g})), {f}(__typeof(char)), char __const");
    let pointer = format!("__typeof(__typeof__({g}(long(__CUDA_ARCH__))) * __const)()");
    let callee = format!("*((auto (*)({keywords}) -> decltype({pointer}))0)(0, 0, 0)");
    let types = format!("typedef char (*{g})(long); typedef {g} (*{f})();");
    let declarations = format!("{types} enum {{ {size} = sizeof(({callee})(0)) }};");
    (declarations, format!("{size} == 1"))
}

//! Builds and runs one C++ function, `void row(unsigned* out, const unsigned* in)`, with each compiler.

use super::machine;
use carry_chain_testkit::tools;
use std::fs;
use std::path::Path;
use std::process::Command;

/// What CUDA's headers would define for the tests' own functions.
const CLANG_QUALIFIERS: [&str; 3] = [
    "-D__host__=__attribute__((host))",
    "-D__device__=__attribute__((device))",
    "-D__global__=__attribute__((global))",
];
const WARNINGS: [&str; 7] = [
    "-Wall",
    "-Wextra",
    "-pedantic",
    "-Wshadow",
    "-Wno-unknown-pragmas",
    // A chain of 1024 limbs is one asm statement.
    "-Wno-overlength-strings",
    "-Werror",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    NvccDevice,
    Nvrtc,
    ClangDevice,
    NvccHost,
    GccHost,
    ClangHost,
    NvccOnGpu,
    NvrtcOnGpu,
}

use Compiler::*;

impl Compiler {
    /// Those that need no GPU: their PTX runs on the emulator.
    pub const ALL: [Self; 6] = [NvccDevice, Nvrtc, ClangDevice, NvccHost, GccHost, ClangHost];
    pub const ON_GPU: [Self; 2] = [NvccOnGpu, NvrtcOnGpu];

    /// Turns `source.cu` in `folder` into `output`, which is PTX or a program. Any warning is an error.
    fn command(self, folder: &Path) -> Command {
        let libraries = tools::path("cuda/lib");
        let mut command = Command::new(match self {
            NvccDevice | NvccHost | NvccOnGpu => tools::path("cuda/bin/nvcc"),
            ClangDevice | ClangHost => tools::path("bin/clang++"),
            GccHost => "g++".into(),
            Nvrtc | NvrtcOnGpu => {
                fs::write(folder.join("nvrtc.cpp"), include_str!("nvrtc.cpp")).unwrap();
                let mut build = Command::new("g++");
                build
                    .args(["nvrtc.cpp", "-I"])
                    .arg(tools::path("cuda/include"));
                build.arg(libraries.join("libnvrtc.so.13"));
                tools::run(build.args(["-o", "nvrtc"]).current_dir(folder));
                folder.join("nvrtc")
            }
        });
        let nvcc = ["-std=c++11", "-Werror=all-warnings"];
        match self {
            NvccDevice | NvccOnGpu => command.args(nvcc).arg("-ptx"),
            NvccHost => command
                .args(nvcc)
                .arg("-L")
                .arg(&libraries)
                .arg("-Xcompiler=-Wall,-Wextra,-Wno-unknown-pragmas,-Werror"),
            Nvrtc | NvrtcOnGpu => command.env("LD_LIBRARY_PATH", libraries),
            ClangDevice => command.args(WARNINGS).args(CLANG_QUALIFIERS).args([
                "-std=c++11",
                "-xcuda",
                "--cuda-device-only",
                "--cuda-gpu-arch=sm_75",
                "-nocudainc",
                "-nocudalib",
                "-Wno-unknown-cuda-version",
                "-O2",
                "-S",
            ]),
            GccHost | ClangHost => command.args(WARNINGS).args([
                "-std=c++11",
                "-xc++",
                "-D__host__=",
                "-D__device__=",
                "-fsanitize=shift,bounds",
                "-fsanitize-undefined-trap-on-error",
            ]),
        };
        command
            .args(["source.cu", "-o", "output"])
            .current_dir(folder);
        command
    }

    /// The messages with which it refuses `source`. Panics if it does not.
    pub fn refusal(self, source: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("source.cu"), source).unwrap();
        let output = self.command(folder.path()).output().unwrap();
        assert!(!output.status.success(), "{self:?} accepts:\n{source}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// The PTX that a compiler for the device makes of `source`.
    pub fn ptx(self, source: &str) -> String {
        self.ptx_with(source, &[])
    }

    /// The same with further `options`.
    pub fn ptx_with(self, source: &str, options: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("source.cu"), source).unwrap();
        tools::run(self.command(folder.path()).args(options));
        fs::read_to_string(folder.path().join("output")).unwrap()
    }

    /// What `row` writes to the `words` words of `out`, for each of `rows` as `in`.
    pub fn run(self, source: &str, words: usize, rows: &[Vec<u32>]) -> Vec<Vec<u32>> {
        let (folder, inputs) = (tempfile::tempdir().unwrap(), rows[0].len());
        let path = |name| folder.path().join(name);
        let entry = match self {
            NvccHost | GccHost | ClangHost => MAIN,
            _ => KERNEL,
        };
        let sizes = format!("enum {{ INPUTS = {inputs}, OUTPUTS = {words} }};");
        fs::write(path("source.cu"), format!("{source}\n{sizes}\n{entry}")).unwrap();
        tools::run(&mut self.command(folder.path()));

        let ptx = || {
            let ptx = fs::read_to_string(path("output")).unwrap();
            assert!(ptx.contains(".reg .u32"), "{self:?} took the host's body");
            ptx
        };
        let output = match self {
            NvccDevice | Nvrtc | ClangDevice => machine::emulator(&ptx(), words, rows),
            NvccOnGpu | NvrtcOnGpu => machine::gpu(&ptx(), words, rows),
            NvccHost | GccHost | ClangHost => machine::host(&path("output"), rows),
        };
        assert_eq!(output.len(), rows.len() * words);
        output.chunks(words).map(<[u32]>::to_vec).collect()
    }
}

/// Checks with no warning that clang takes `source` for hosts other than this one.
pub fn foreign_hosts(source: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("source.cu"), source).unwrap();
    let plain = ["-xc++", "-D__host__=", "-D__device__="];
    let cuda = [
        "-xcuda",
        "--cuda-host-only",
        "-nocudainc",
        "-nocudalib",
        "-Wno-unknown-cuda-version",
    ];
    for target in ["x86_64-pc-windows-msvc", "aarch64-linux-gnu"] {
        for mode in [&plain[..], &[&cuda[..], &CLANG_QUALIFIERS].concat()] {
            let mut clang = Command::new(tools::path("bin/clang++"));
            clang
                .args(["-target", target, "-std=c++14", "-fsyntax-only"])
                .args(WARNINGS)
                .args(mode);
            clang.args([
                "-Wgnu",
                "-Wmicrosoft",
                "-Wlanguage-extension-token",
                "source.cu",
            ]);
            tools::run(clang.current_dir(&folder));
        }
    }
}

/// What the program that nvcc makes of `source` prints, given `argument`.
pub fn nvcc_program(source: &str, argument: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("source.cu"), source).unwrap();
    let mut nvcc = Command::new(tools::path("cuda/bin/nvcc"));
    nvcc.args([
        "-arch=compute_75",
        "-code=compute_75",
        "source.cu",
        "-o",
        "output",
        "-L",
    ]);
    tools::run(nvcc.arg(tools::path("cuda/lib")).current_dir(&folder));
    tools::run(Command::new(folder.path().join("output")).arg(argument)).0
}

/// What the program prints that g++ links from `sources`. Nothing is inlined, so each call goes to
/// whichever function of its name the linker keeps.
pub fn linked_program(sources: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("g++");
    for (index, source) in sources.iter().enumerate() {
        let name = format!("source{index}.cpp");
        fs::write(folder.path().join(&name), source).unwrap();
        compiler.arg(name);
    }
    tools::run(
        compiler
            .args(["-std=c++14", "-o", "output"])
            .current_dir(&folder),
    );
    tools::run(&mut Command::new(folder.path().join("output"))).0
}

/// clang has `threadIdx` only from CUDA's headers.
const KERNEL: &str = r#"
extern "C" __global__ void kernel(unsigned* out, const unsigned* in, unsigned long long count) {
    unsigned block, size, thread;
    asm("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%ntid.x; mov.u32 %2, %%tid.x;" : "=r"(block), "=r"(size), "=r"(thread));
    const unsigned index = block * size + thread;
    if (index < count) row(out + index * OUTPUTS, in + index * INPUTS);
}
"#;

const MAIN: &str = r#"
#include <stdio.h>
int main() {
    static unsigned in[INPUTS], out[OUTPUTS];
    for (;;) {
        for (unsigned& word : in) if (scanf("%u", &word) != 1) return 0;
        row(out, in);
        for (unsigned word : out) printf("%u\n", word);
    }
}
"#;

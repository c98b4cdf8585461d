//! Where the areas of shared memory are.
//!
//! Each is an array of its own if it can be, so that a checker sees which of them a secret reaches. But
//! ptxas lets a kernel declare only 48 KiB. Past that, the large ones lie end to end in the memory that
//! the launch asks for.

use crate::ir::Program;
use crate::machine::STATIC_SHARED_BYTES;

/// The most bytes of an area that is declared in any case.
const SMALL: usize = 1024;

fn is_dynamic(program: &Program, area: usize) -> bool {
    let areas = &program.shared_areas;
    areas[area] > SMALL && areas.iter().sum::<usize>() > STATIC_SHARED_BYTES
}

/// The dynamic memory that the areas before `end` take.
fn dynamic_bytes_before(program: &Program, end: usize) -> usize {
    let dynamic = (0..end).filter(|&area| is_dynamic(program, area));
    dynamic.map(|area| program.shared_areas[area]).sum()
}

/// The shared memory that a launch of `program` must ask for.
pub fn dynamic_shared_bytes(program: &Program) -> usize {
    dynamic_bytes_before(program, program.shared_areas.len())
}

/// Where `area` starts in that memory, if it is there.
pub fn dynamic_offset(program: &Program, area: usize) -> Option<usize> {
    is_dynamic(program, area).then(|| dynamic_bytes_before(program, area))
}

pub fn declarations(program: &Program) -> Vec<String> {
    let mut lines = Vec::new();
    for (area, bytes) in program.shared_areas.iter().enumerate() {
        if !is_dynamic(program, area) {
            lines.push(format!(".shared .align 128 .u8 $shared{area}[{bytes}];"));
        }
    }
    if dynamic_shared_bytes(program) > 0 {
        lines.push(".extern .shared .align 128 .u8 $dynamic[];".to_owned());
    }
    lines
}

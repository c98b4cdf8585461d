//! What a function costs.

use std::fmt::{self, Display};

/// Wide multiplies in a second, as measured on an H100. Any other `IMAD` costs half of one.
const H100_WIDE_MULTIPLIES: f64 = 8.19e12;

/// Counts of a function's instructions. Each is counted once, even if it is in a loop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Without the padding after the last one that can run.
    pub instructions: usize,
    /// `IMAD.WIDE` and `IMAD.HI`.
    pub wide_multiplies: usize,
    /// Every other `IMAD`, the moves and additions among them.
    pub other_multiplies: usize,
    /// The 16-bit `XMAD`s of Maxwell and Pascal.
    pub short_multiplies: usize,
    /// Additions, logic, shifts, comparisons, selections and moves, off the multiplier.
    pub alu: usize,
    /// Instructions whose opcode is not known.
    pub unknown: usize,
    /// For each thread: what the listing states, or else what its instructions touch.
    pub registers: u32,
    /// Whether the listing states its registers.
    pub states_registers: bool,
    /// Stores to local memory, which are spills or writes to an indexed array.
    pub local_stores: usize,
    /// Loads from local memory.
    pub local_loads: usize,
    /// Products whose halves take an `IMAD` and an `IMAD.HI`, where one `IMAD.WIDE` would do.
    pub unfused_products: usize,
    /// Carry chains, the two-word ones of address arithmetic included.
    pub chains: usize,
    /// The instructions in the longest.
    pub longest_chain: usize,
    /// Branches that go backwards.
    pub loops: usize,
}

impl Summary {
    /// The time that the multiplier is busy, in wide multiplies.
    pub fn multiplier_cost(&self) -> f64 {
        self.wide_multiplies as f64 + self.other_multiplies as f64 / 2.0
    }

    /// The threads in a second that an H100's multiplier allows, if it sets any limit.
    pub fn multiplier_ceiling(&self) -> Option<f64> {
        let cost = self.multiplier_cost();
        (cost > 0.0 && self.short_multiplies == 0).then(|| H100_WIDE_MULTIPLIES / cost)
    }

    fn speed(&self) -> String {
        let Some(ceiling) = self.multiplier_ceiling() else {
            return match self.short_multiplies {
                0 => "the multiplier sets no limit".into(),
                count => format!(
                    "the multiplier allows a thread for every {count} XMADs; no rate was measured for this GPU"
                ),
            };
        };
        let (scale, unit) = if ceiling < 1e9 {
            (1e6, "M")
        } else {
            (1e9, "G")
        };
        let proviso = if self.loops > 0 {
            ", if each loop ran once"
        } else {
            ""
        };
        let (rate, cost) = (ceiling / scale, self.multiplier_cost());
        format!(
            "the multiplier allows {rate:.1} {unit} threads/s on an H100, at {cost} wide multiplies each{proviso}"
        )
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut row =
            |name: &str, value: &dyn Display| writeln!(f, "  {:<19}{value}", format!("{name}:"));
        row("instructions", &self.instructions)?;
        row("wide multiplies", &self.wide_multiplies)?;
        row("other IMADs", &self.other_multiplies)?;
        if self.short_multiplies > 0 {
            row("16-bit XMADs", &self.short_multiplies)?;
        }
        row("ALU instructions", &self.alu)?;
        if self.unknown > 0 {
            row("unknown opcodes", &self.unknown)?;
        }
        match self.chains {
            0 => row("carry chains", &0)?,
            count => row(
                "carry chains",
                &format_args!(
                    "{count}, the longest of {} instructions",
                    self.longest_chain
                ),
            )?,
        }
        let basis = if self.states_registers {
            ""
        } else {
            " or more, going by the highest one used"
        };
        row("registers", &format_args!("{}{basis}", self.registers))?;
        match (self.local_stores, self.local_loads) {
            (0, 0) => row("spills", &0)?,
            (stores, loads) => row(
                "spills",
                &format_args!(
                    "{stores} stores to local memory and {loads} loads, indexed arrays included"
                ),
            )?,
        }
        row("unfused products", &self.unfused_products)?;
        row("speed", &self.speed())
    }
}

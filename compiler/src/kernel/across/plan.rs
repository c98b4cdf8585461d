//! Which kernels a call launches, on what grids and with what arguments.

use super::formulas::Teams;
use super::sort::{DIGIT_BITS, DIGITS, TILE};
use crate::machine::tuned::across::{
    FEWEST_PASSES, HEAVY_FAN_IN, LIGHT_FAN_IN, MOST_WAVES, PASSES_PER_WAVE, SORTING_BLOCKS,
};
use Argument::{Number, Scratch};
use carry_chain_syntax::Reach;

/// The most rows of one plan, and the most groups. Positions are signed words, with room to spare.
pub const MOST_ROWS: usize = 1 << 30;

/// In place of a pointer that is not read.
const UNUSED: Argument = Number(0);

/// What a kernel does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(
    missing_docs,
    reason = "each is a function of `runs`, `sort` or `segments`"
)]
pub enum Role {
    FoldRows,
    FoldStates,
    ScanStates,
    ScanRows,
    CountDigits,
    SumCounts,
    Scatter,
    ClearGroups,
    GroupRows,
    GroupStates,
    FinishGroups,
}

/// What a plan does. A batch that goes in pieces needs all but the first.
///
/// States come in as a further operand, after the spec's, and go out as the only result. Under `by`,
/// where these say "state" there is one for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// From the rows, the results.
    Whole,
    /// From the rows, their state.
    Fold,
    /// From this many states, one for all.
    Join(usize),
    /// From this many states, the results. It is not for a scan.
    Finish(usize),
    /// Replaces each of this many states, which are the result, by that of all before it.
    Prefixes(usize),
    /// From the rows of a scan and the state of those before them, the results.
    Resume,
}

/// A parameter of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The address of the result with this index.
    Result(usize),
    /// The same for an operand.
    Operand(usize),
    /// How many entries that operand has.
    Length(usize),
    /// The address of an area of [`Plan::scratch`].
    Scratch(usize),
    /// A `u64`.
    Number(usize),
}

/// One launch, of blocks of [`BLOCK`](crate::machine::BLOCK) threads.
#[derive(Debug)]
pub struct Launch {
    /// Which kernel.
    pub role: Role,
    /// How many blocks.
    pub blocks: usize,
    /// Its parameters.
    pub arguments: Vec<Argument>,
}

/// Launches that run in order.
#[derive(Debug, Default)]
pub struct Plan {
    /// The size of each area of scratch memory, which is aligned to 16 bytes and may hold anything.
    pub scratch: Vec<usize>,
    /// The launches.
    pub launches: Vec<Launch>,
}

/// Makes the plans for one module.
#[derive(Clone, Debug)]
pub struct Planner {
    pub(super) reach: Reach,
    pub(super) results: usize,
    pub(super) operands: usize,
    pub(super) tables: Vec<usize>,
    /// In a block.
    pub(super) holders: usize,
    pub(super) row_teams: Teams,
    pub(super) state_teams: Teams,
    /// Whether joining two states takes less time than loading one.
    pub(super) is_light: bool,
    pub(super) multiprocessors: usize,
    pub(super) shared_bytes: Vec<(Role, usize)>,
    /// The size of a state.
    pub state_bytes: usize,
}

/// Some items, as they are dealt to teams.
#[derive(Clone, Copy)]
struct Level {
    /// `None` for the rows.
    states: Option<Argument>,
    count: usize,
    /// The items of each team.
    share: usize,
    blocks: usize,
    teams: usize,
}

/// A plan that is being made.
struct Maker<'a> {
    planner: &'a Planner,
    plan: Plan,
    /// Whether the batch's results are the spec's, and not states.
    has_results: bool,
}

impl Role {
    /// The name of its entry in the module that is called `name`.
    pub fn entry(self, name: &str) -> String {
        let own = match self {
            Self::FoldRows => "fold_rows",
            Self::FoldStates => "fold_states",
            Self::ScanStates => "scan_states",
            Self::ScanRows => "scan_rows",
            Self::CountDigits => "count_digits",
            Self::SumCounts => "sum_counts",
            Self::Scatter => "scatter",
            Self::ClearGroups => "clear_groups",
            Self::GroupRows => "group_rows",
            Self::GroupStates => "group_states",
            Self::FinishGroups => "finish_groups",
        };
        format!("{name}_{own}")
    }
}

impl Planner {
    /// The kernels of the module.
    pub fn roles(&self) -> &'static [Role] {
        use Role::*;
        match self.reach {
            Reach::OneRow => &[FoldRows, FoldStates],
            Reach::EachRow => &[ScanRows, FoldRows, FoldStates, ScanStates],
            Reach::EachKey(_) => &[
                GroupRows,
                GroupStates,
                ClearGroups,
                FinishGroups,
                CountDigits,
                SumCounts,
                Scatter,
            ],
        }
    }

    /// The one that has most to do.
    pub fn main(&self) -> Role {
        self.roles()[0]
    }

    /// The dynamic shared memory to launch a kernel with.
    pub fn shared_bytes(&self, role: Role) -> usize {
        let own = self.shared_bytes.iter().find(|each| each.0 == role);
        own.map_or(0, |each| each.1)
    }

    /// How many rows a block has at a time.
    pub(super) fn rows_per_pass(&self) -> usize {
        self.holders * self.row_teams.rows
    }

    /// The plan for `rows` rows and `groups` groups, on a GPU that holds `resident` blocks of the
    /// [`main`](Self::main) kernel at once.
    pub fn plan(&self, stage: Stage, rows: usize, groups: usize, resident: usize) -> Plan {
        assert!(rows <= MOST_ROWS && groups <= MOST_ROWS);
        let mut maker = Maker {
            planner: self,
            plan: Plan::default(),
            has_results: matches!(stage, Stage::Whole | Stage::Finish(_) | Stage::Resume),
        };
        let given = Argument::Operand(self.operands);
        let rows = self.level_of_rows(rows, resident);
        match (self.reach, stage) {
            (Reach::EachKey(key), Stage::Whole | Stage::Fold) => maker.group(key, rows, groups),
            (Reach::EachKey(_), Stage::Join(layers) | Stage::Finish(layers)) => {
                maker.finish_groups(given, layers, groups);
            }
            (Reach::EachRow, Stage::Whole) => maker.scan(rows, None),
            (_, Stage::Resume) => maker.scan(rows, Some(given)),
            (_, Stage::Prefixes(count)) => {
                maker.scan(self.level_of_states(Argument::Result(0), count), None);
            }
            (_, Stage::Whole | Stage::Fold) => maker.reduce(rows),
            (_, Stage::Join(count) | Stage::Finish(count)) => {
                maker.reduce(self.level_of_states(given, count));
            }
        }
        maker.plan
    }

    fn level_of_rows(&self, count: usize, resident: usize) -> Level {
        let passes = count.div_ceil(self.rows_per_pass());
        let waves = (passes / (resident * PASSES_PER_WAVE)).clamp(1, MOST_WAVES);
        let blocks = (passes / FEWEST_PASSES).max(self.multiprocessors);
        let blocks = blocks.min(waves * resident);
        self.level(None, count, passes.div_ceil(blocks), self.row_teams)
    }

    fn level_of_states(&self, states: Argument, count: usize) -> Level {
        let each = count.div_ceil(self.holders).min(self.fan_in());
        let passes = each.div_ceil(self.state_teams.rows);
        self.level(Some(states), count, passes, self.state_teams)
    }

    fn level(&self, states: Option<Argument>, count: usize, passes: usize, teams: Teams) -> Level {
        let share = passes.max(1) * teams.size * teams.rows;
        let teams_per_block = self.holders / teams.size;
        let blocks = count.div_ceil(share * teams_per_block).max(1);
        Level {
            states,
            count,
            share,
            blocks,
            teams: blocks * teams_per_block,
        }
    }

    /// The most states that one holder goes through.
    fn fan_in(&self) -> usize {
        if self.is_light {
            LIGHT_FAN_IN
        } else {
            HEAVY_FAN_IN
        }
    }
}

impl Maker<'_> {
    fn reduce(&mut self, level: Level) {
        let partials = match self.planner.reach {
            Reach::EachRow => self.states(level.teams),
            Reach::OneRow | Reach::EachKey(_) => UNUSED,
        };
        if level.blocks == 1 {
            return self.fold(level, partials, Argument::Result(0), self.has_results);
        }
        let totals = self.states(level.blocks);
        self.fold(level, partials, totals, false);
        self.reduce(self.planner.level_of_states(totals, level.blocks));
    }

    /// `before` points to the state of whatever came before these items.
    fn scan(&mut self, level: Level, before: Option<Argument>) {
        let partials = self.states(level.teams);
        let totals = self.states(level.blocks);
        self.fold(level, partials, totals, false);
        let mut befores = before;
        if level.blocks > 1 {
            self.scan(self.planner.level_of_states(totals, level.blocks), before);
            befores = Some(totals);
        }
        let role = level.states.map_or(Role::ScanRows, |_| Role::ScanStates);
        self.walk(
            role,
            level,
            [partials, befores.unwrap_or(UNUSED), flag(befores.is_some())],
        );
    }

    fn fold(&mut self, level: Level, partials: Argument, totals: Argument, finishes: bool) {
        let role = level.states.map_or(Role::FoldRows, |_| Role::FoldStates);
        self.walk(role, level, [partials, totals, flag(finishes)]);
    }

    fn walk(&mut self, role: Role, level: Level, own: [Argument; 3]) {
        let run = [level.states.unwrap_or(UNUSED), Number(level.share)];
        self.apply(role, level.blocks, level.count, &[&run[..], &own].concat());
    }

    fn group(&mut self, key: usize, rows: Level, groups: usize) {
        let holders = self.planner.holders;
        let fan_in = self.planner.fan_in();
        // How many heads each launch but the last leaves, and room for those of whole blocks.
        let fewer = |&heads: &usize| (heads > fan_in).then(|| heads.div_ceil(fan_in));
        let levels = Vec::from_iter(std::iter::successors(Some(rows.teams), fewer));
        let room = |heads: usize| heads.next_multiple_of(holders);
        let states = self.states(groups + levels.iter().copied().map(room).sum::<usize>());
        self.apply(
            Role::ClearGroups,
            groups.div_ceil(holders),
            groups,
            &[states],
        );

        let [sorted_keys, sorted_rows, live] =
            self.sort(Argument::Operand(key), rows.count, groups);
        let mut keys = self.words(rows.teams);
        let mut first = groups;
        let common = [states, sorted_keys, keys, Number(first), flag(false)];
        let own = [sorted_rows, live, reciprocal(rows.teams)];
        self.apply(
            Role::GroupRows,
            rows.blocks,
            rows.count,
            &[&common[..], &own].concat(),
        );
        for heads in levels {
            let takers = heads.div_ceil(fan_in);
            let next_keys = self.words(room(takers));
            let next_first = first + room(heads);
            let common = [
                states,
                keys,
                next_keys,
                Number(next_first),
                flag(takers == 1),
            ];
            let own = [Number(fan_in), Number(first)];
            let blocks = takers.div_ceil(holders);
            self.apply(
                Role::GroupStates,
                blocks,
                heads,
                &[&common[..], &own].concat(),
            );
            keys = next_keys;
            first = next_first;
        }
        self.finish_groups(states, 1, groups);
    }

    /// Gives the sorted keys, their rows, and a word that says how many there are.
    fn sort(&mut self, keys: Argument, count: usize, groups: usize) -> [Argument; 3] {
        let most_blocks = SORTING_BLOCKS * self.planner.multiprocessors;
        let blocks = count.div_ceil(TILE).clamp(1, most_blocks);
        let bits = groups.next_power_of_two().ilog2() as usize;
        let passes = bits.div_ceil(DIGIT_BITS).max(1);
        let counts = self.words(DIGITS * blocks);
        let totals = self.words(DIGITS);
        let sides = (0..passes.min(2)).map(|_| [count, count, 1].map(|words| self.words(words)));
        let sides = Vec::from_iter(sides);
        let mut sorted = [keys, UNUSED, UNUSED];
        for (pass, side) in (0..passes).zip(sides.iter().cycle()) {
            let [keys, rows, live] = sorted;
            let shift = Number(pass * DIGIT_BITS);
            let share = [
                keys,
                Number(count),
                live,
                reciprocal(blocks),
                Number(groups),
                shift,
                counts,
            ];
            self.launch(Role::CountDigits, blocks, share.into());
            self.launch(
                Role::SumCounts,
                DIGITS,
                vec![counts, Number(blocks), totals],
            );
            self.launch(
                Role::Scatter,
                blocks,
                [&share[..], &[totals, rows], side].concat(),
            );
            sorted = *side;
        }
        sorted
    }

    fn finish_groups(&mut self, states: Argument, layers: usize, groups: usize) {
        let own = [
            states,
            Number(layers),
            Argument::Result(0),
            flag(self.has_results),
        ];
        let blocks = groups.div_ceil(self.planner.holders);
        self.apply(Role::FinishGroups, blocks, groups, &own);
    }

    /// Launches a kernel that has the parameters of a map of `count` rows, and then its `own`.
    fn apply(&mut self, role: Role, blocks: usize, count: usize, own: &[Argument]) {
        let planner = self.planner;
        let result = |index| {
            if self.has_results {
                Argument::Result(index)
            } else {
                UNUSED
            }
        };
        let mut arguments = Vec::from_iter((0..planner.results).map(result));
        arguments.extend((0..planner.operands).map(Argument::Operand));
        arguments.push(Number(count));
        arguments.extend(planner.tables.iter().copied().map(Argument::Length));
        arguments.extend(own);
        self.launch(role, blocks, arguments);
    }

    fn launch(&mut self, role: Role, blocks: usize, arguments: Vec<Argument>) {
        self.plan.launches.push(Launch {
            role,
            blocks,
            arguments,
        });
    }

    /// Scratch memory for `count` states.
    fn states(&mut self, count: usize) -> Argument {
        self.words(count * self.planner.state_bytes / 4)
    }

    /// The same for words, which may be read four at a time.
    fn words(&mut self, count: usize) -> Argument {
        self.plan.scratch.push(4 * count.next_multiple_of(4));
        Scratch(self.plan.scratch.len() - 1)
    }
}

fn flag(is_set: bool) -> Argument {
    Number(is_set.into())
}

/// What a kernel multiplies by, to divide items among `workers`.
fn reciprocal(workers: usize) -> Argument {
    Number((u32::MAX as usize).div_ceil(workers))
}

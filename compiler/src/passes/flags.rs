//! Decides where each flag stays in the carry flag, and where it crosses in a register.
//!
//! A flag survives from its source to its reader if both are in one statement and no other flag is
//! set between them. Any other flag is captured at its source and re-created at its reader.

use super::{Rules, flag_free};
use crate::ir::{Flag, Instruction, Op, Program, Statement, Value, Word, walk_mut};
use std::collections::HashSet;

/// Cuts runs as `rules` ask, then places the flags, or with `flag_free` removes them.
pub fn place(program: &mut Program, rules: Rules) {
    let mut registers = vec![None; program.value_count as usize];
    let mut routines = std::mem::take(&mut program.routines);
    let mut own = std::mem::take(&mut program.body);
    let bodies = routines.iter_mut().map(|routine| &mut routine.body);
    for body in bodies.chain([&mut own]) {
        if rules.split.is_some() || rules.flag_free {
            for_each_run(body, &mut part_products);
        }
        if let Some(limit) = rules.split {
            cut(body, limit);
        }
        if rules.flag_free {
            for_each_run(body, &mut |run| {
                flag_free::rewrite(run, &mut registers, program);
            });
        } else {
            recreate_all(body, rules, &mut registers, program);
            for_each_run(body, &mut |run| capture(run, &registers));
        }
    }
    program.routines = routines;
    program.body = own;
}

/// The flag that was set last, as the program first named it and as it is named now.
type Live = Option<(Flag, Flag)>;

fn recreate_all(
    body: &mut [Statement],
    rules: Rules,
    registers: &mut [Option<Value>],
    program: &mut Program,
) {
    let mut live = None;
    for statement in body {
        if !rules.keeps_flag_across(statement) {
            live = None;
        }
        if let Statement::Run(run) = statement {
            recreate(run, &mut live, registers, program);
        } else if let Some(inner) = statement.body_mut() {
            recreate_all(inner, rules, registers, program);
        }
    }
}

fn for_each_run(body: &mut [Statement], visit: &mut impl FnMut(&mut Vec<Instruction>)) {
    walk_mut(body, &mut |statement| {
        if let Statement::Run(run) = statement {
            visit(run);
        }
    });
}

/// Makes each wide product in a chain two links, since the flag also passes between its halves.
fn part_products(run: &mut Vec<Instruction>) {
    for line in std::mem::take(run) {
        match line.halves().filter(|_| !line.is_bare()) {
            Some(halves) => run.extend(halves),
            None => run.push(line),
        }
    }
}

/// Gives each chain statements of its own, of at most `limit` links.
fn cut(body: &mut Vec<Statement>, limit: usize) {
    for mut statement in std::mem::take(body) {
        let Statement::Run(run) = statement else {
            if let Some(inner) = statement.body_mut() {
                cut(inner, limit);
            }
            body.push(statement);
            continue;
        };
        let mut piece = Vec::new();
        let mut links = 0;
        let read = run.iter().flat_map(Instruction::reads);
        let read: HashSet<Word> = read.copied().collect();
        for line in run {
            // Turning a word back into a flag starts a chain, but is no link of it.
            let recreates = matches!(
                (line.op, line.arguments, line.flag_in),
                (Op::Add, [_, Word::ONES, ..], None) | (Op::Subtract, [Word::ZERO, ..], None)
            ) && !read.contains(&Word::Value(line.destination));
            if line.sets_flag || (line.flag_in.is_some() && !line.is_capture()) {
                if links == limit || (links > 0 && line.flag_in.is_none()) {
                    body.push(Statement::Run(std::mem::take(&mut piece)));
                    links = 0;
                }
                links += usize::from(!recreates);
            }
            piece.push(line);
        }
        body.push(Statement::Run(piece));
    }
}

/// Re-creates each flag that is gone when it is read, from a register that it notes in `registers`.
fn recreate(
    run: &mut Vec<Instruction>,
    live: &mut Live,
    registers: &mut [Option<Value>],
    program: &mut Program,
) {
    for mut line in std::mem::take(run) {
        if let Some(flag) = line.flag_in {
            line.flag_in = live.filter(|live| live.0 == flag).map(|live| live.1);
            if line.flag_in.is_none() {
                let slot = &mut registers[flag.source.0 as usize];
                let register = Word::Value(*slot.get_or_insert_with(|| program.new_value()));
                let adds_only_the_flag = !line.sets_flag
                    && matches!(line.op, Op::Add | Op::Subtract)
                    && line.arguments[1] == Word::ZERO;
                if adds_only_the_flag {
                    // A captured borrow is 0 or -1, so it is added too.
                    let (op, arguments) = match line.arguments[0] {
                        Word::ZERO => (Op::Move, [register, Word::ZERO]),
                        word => (Op::Add, [word, register]),
                    };
                    line = Instruction::new(op, line.top(), &arguments, line.step);
                } else {
                    let (op, arguments) = flag.family.setter(register);
                    let unused = program.new_value();
                    let mut setter = Instruction::new(op, unused, &arguments, line.step);
                    setter.sets_flag = true;
                    line.flag_in = setter.flag_out();
                    *live = Some(flag).zip(line.flag_in);
                    run.push(setter);
                }
            }
        }
        if line.sets_flag || line.links_halves() {
            *live = line.flag_out().map(|flag| (flag, flag));
        }
        run.push(line);
    }
}

/// Captures each flag that has a register, right after its source.
fn capture(run: &mut Vec<Instruction>, registers: &[Option<Value>]) {
    for line in std::mem::take(run) {
        run.push(line);
        let register = registers.get(line.top().0 as usize).copied().flatten();
        if let Some((flag, register)) = line.flag_out().zip(register) {
            let (op, _) = flag.family.setter(Word::ZERO);
            let mut capture = Instruction::new(op, register, &[], line.step);
            capture.flag_in = Some(flag);
            run.push(capture);
        }
    }
}

//! Whole PTX modules, with findings placed in the source that `.loc` names.

use std::collections::HashMap;
use std::path::Path;

use carry_chain_ptx::ast::{Location, Position, Statement, StatementKind};
use carry_chain_ptx::{Module, Scoped};

use crate::finding::Site;
use crate::graph::{Builder, Context, Function, Linkage, Program};
use crate::instruction::Role;
use crate::{Finding, Place, Sources};

const MAX_FRAMES: usize = 64;

pub fn check(sources: &mut Sources, file: usize) -> Result<Vec<Finding>, Box<Finding>> {
    let text = sources.text(file).cloned().unwrap_or_default();
    let refusal = |line, message: &str| {
        let place = sources
            .code_on(file, line)
            .unwrap_or(Place::new(file, 0..0));
        Box::new(Finding::not_analysed(
            &place.into(),
            format!("this is not valid PTX: {message}"),
        ))
    };
    let module = carry_chain_ptx::parse(&text)
        .map_err(|error| refusal(error.line as usize, &error.message))?;
    if module.version.is_none() && module.functions.is_empty() {
        return Err(refusal(1, "there is no `.version` and no function"));
    }
    let mut lines = Lines {
        sources,
        module: &module,
        file,
        places: HashMap::new(),
        stacks: HashMap::new(),
    };
    let mut functions = Vec::new();
    for function in module
        .functions
        .iter()
        .filter(|function| function.body.is_some())
    {
        let statements = Scoped::new(function).statements;
        let linkage = if function.is_entry {
            Linkage::Kernel
        } else {
            Linkage::Outlined
        };
        let mut builder = Builder::new(Function::new(&function.name, "", linkage, Site::default()));
        builder.instructions(
            &statements,
            &Body::new(&statements, &mut lines),
            &str::to_owned,
        );
        functions.push(builder.finish());
    }
    let mut findings = Vec::new();
    crate::analyse(&Program::new(functions), &mut findings);
    Ok(findings)
}

/// Turns each `.loc` into its chain of inlined calls.
struct Lines<'a> {
    sources: &'a mut Sources,
    module: &'a Module,
    file: usize,
    places: HashMap<(u32, u32), Option<Place>>,
    /// How each position was last reached, outermost first.
    stacks: HashMap<Position, Vec<Position>>,
}

impl Lines<'_> {
    fn frames(&mut self, location: Location) -> Vec<Place> {
        let known = |call| self.stacks.get(&call).cloned().unwrap_or(vec![call]);
        let mut stack = location.inlined_at.map(known).unwrap_or_default();
        stack.truncate(MAX_FRAMES);
        stack.push(location.position);
        let mut frames: Vec<Place> = stack
            .iter()
            .filter_map(|&position| self.place(position))
            .collect();
        self.stacks.insert(location.position, stack);
        // What is inlined from a library that is not here is best shown at its call.
        let is_readable = |place: &Place| self.sources.text(place.file).is_some();
        if frames.iter().any(is_readable) {
            frames.retain(is_readable);
        }
        frames
    }

    fn place(&mut self, Position { file, line, .. }: Position) -> Option<Place> {
        *self.places.entry((file, line)).or_insert_with(|| {
            let path = self.module.file(file).filter(|_| line > 0)?;
            Some(
                self.sources
                    .line_of(Path::new(path), line as usize, self.file),
            )
        })
    }
}

struct Body<'a> {
    statements: &'a [Statement],
    file: usize,
    /// The frames that hold from each of these statements on.
    locations: Vec<(usize, Vec<Place>)>,
    /// Whether each statement is between a compiler's marks for inline asm.
    is_inline_asm: Vec<bool>,
}

impl<'a> Body<'a> {
    fn new(statements: &'a [Statement], lines: &mut Lines) -> Self {
        let (mut locations, mut is_inline_asm) = (vec![(0, Vec::new())], Vec::new());
        let mut is_inside = false;
        for (index, statement) in statements.iter().enumerate() {
            match &statement.kind {
                StatementKind::Location(location) => {
                    locations.push((index, lines.frames(*location)))
                }
                StatementKind::Comment(text) if text == "begin inline asm" => is_inside = true,
                StatementKind::Comment(text) if text == "end inline asm" => is_inside = false,
                _ => {}
            }
            is_inline_asm.push(is_inside);
        }
        Self {
            statements,
            file: lines.file,
            locations,
            is_inline_asm,
        }
    }
}

impl Context for Body<'_> {
    fn site(&self, index: usize) -> Site {
        let place = Place::new(self.file, self.statements[index].span.clone());
        let location = self
            .locations
            .partition_point(|location| location.0 <= index)
            - 1;
        match &self.locations[location].1[..] {
            [] => place.into(),
            frames => Site {
                frames: frames.to_vec(),
                statement: None,
                compiled: Some(place),
            },
        }
    }

    /// The order is final, which is all that volatile would promise.
    fn is_volatile(&self) -> bool {
        true
    }

    /// Without the marks, an addition is told from address arithmetic by standing next to the chain.
    fn is_hand_written(&self, index: usize) -> bool {
        let mut later = (index + 1..self.statements.len()).filter_map(|index| {
            match &self.statements[index].kind {
                StatementKind::Instruction(instruction) => Some((index, Role::of(instruction))),
                _ => None,
            }
        });
        self.is_inline_asm[index]
            || matches!(later.next(), Some((next, Some(role))) if role.reads_flag && !self.is_inline_asm[next])
    }
}

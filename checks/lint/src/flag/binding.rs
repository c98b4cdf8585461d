//! What a call hands to its callee, and what it gets back.

use super::Context;
use super::plan::is_followed;
use super::scope::Scope;
use super::walk::Walk;
use super::world::{Value, Values, World};
use crate::expression::{self, Term};
use crate::graph::{Call, Function, Variable};

/// The variable that an argument hands over.
fn handed(argument: &str) -> &str {
    argument.trim_start_matches("& ").trim_start_matches("mut ")
}

impl<'a> Walk<'a, '_, '_> {
    /// The object whose fields a callee sees, if they can be followed. `None` inside stands for `this`.
    pub fn receiver(&self, call: &'a Call, callee: usize) -> Option<Option<&'a str>> {
        let caller = self.scope.function;
        match &call.receiver {
            Some(object) => caller.objects.contains_key(object).then_some(Some(object)),
            None => (self.scope.program.functions[callee].scope == caller.scope).then_some(None),
        }
    }

    /// Forgets all that a call may change.
    pub fn pass_over(&self, call: &'a Call, callee: Option<usize>, world: &mut World<'a>) {
        let (program, caller) = (self.scope.program, self.scope.function);
        let function = callee.map(|callee| &program.functions[callee]);
        let is_changed = |&(position, _): &(usize, &String)| {
            function
                .and_then(|it| it.parameters.get(position))
                .is_none_or(|it| it.is_reference)
        };
        let arguments = call.arguments.iter().enumerate().filter(is_changed);
        let mut changed = Vec::from_iter(arguments.map(|argument| handed(argument.1)));
        changed
            .retain(|name| !caller.writers(name).is_empty() || caller.objects.contains_key(*name));
        changed.extend(call.receiver.as_deref());
        if function.is_some_and(|it| it.is_closure) {
            changed.extend(caller.locals.iter().map(String::as_str));
        }
        if callee
            .is_some_and(|it| self.receiver(call, it) == Some(None) && is_followed(program, it))
        {
            let fields = caller.fields().iter().map(|field| &*field.name);
            changed
                .extend(fields.filter(|name| !caller.parameters.iter().any(|it| it.name == *name)));
        }
        changed.retain(|name| self.plan.tracked.contains_key(name));
        changed.iter().for_each(|name| world.forget(name));
    }

    /// What a callee knows at its start, and which of its symbols mean nothing to the caller.
    pub fn context(
        &mut self,
        call: &'a Call,
        callee: usize,
        outer: &Values<'a>,
    ) -> (Context<'a>, impl Fn(&str) -> bool + use<'a>) {
        let (caller, program) = (self.scope, self.scope.program);
        let function = &program.functions[callee];
        let top = |function: &'a Function| function.nest().last().map(|class| class.0);
        let is_same = call.class.arguments.is_none() && top(function) == top(caller.function);
        let inside = Scope { function, ..caller };
        let mut values = Values::new();
        // Gives each variable its argument, or else its default.
        let bind = |variables: &'a [Variable], given: &'a [String], values: &mut Values<'a>| {
            for (position, variable) in variables.iter().enumerate() {
                let default = || {
                    inside
                        .outer_value(variable.value.as_ref()?, values, 0)
                        .map(Value::Constant)
                };
                let value = given
                    .get(position)
                    .map_or_else(default, |text| caller.value(text, outer));
                values.remove(&(&*variable.name, ""));
                values.extend(value.map(|value| ((&*variable.name, ""), value)));
            }
        };
        let copy = |from, to, values: &mut Values<'a>| {
            values.extend(outer.get(&from).map(|it| (to, it.clone())))
        };
        for (name, class) in function.nest() {
            match &call.class.arguments {
                Some(given) if *name == call.class.name => {
                    bind(&class.templates, given, &mut values)
                }
                None if is_same => class
                    .templates
                    .iter()
                    .for_each(|it| copy((&it.name, ""), (&*it.name, ""), &mut values)),
                _ => {}
            }
        }
        if let Some(object) = self.receiver(call, callee) {
            for name in function.fields().iter().map(|field| &*field.name) {
                copy(
                    object.map_or((name, ""), |object| (object, name)),
                    (name, ""),
                    &mut values,
                );
            }
        }
        bind(&function.templates, &call.templates, &mut values);
        let inherited = function
            .nest()
            .filter(|_| !is_same)
            .flat_map(|class| &class.1.templates);
        let own = Vec::from_iter(inherited.chain(&function.templates).map(|it| &*it.name));
        let mut untold = own.clone();
        untold.retain(|name| !matches!(values.get(&(name, "")), Some(Value::Constant(_))));
        values.extend(
            untold
                .iter()
                .map(|&name| ((name, ""), Value::Constant(Term::Symbol(name)))),
        );
        // These stand for themselves without being told, and contexts should not differ by that.
        values.retain(|slot, value| {
            function.declares(slot.0) || *value != Value::Constant(Term::Symbol(slot.0))
        });
        bind(&function.parameters, &call.arguments, &mut values);
        let plan = self.analysis.plans.of(callee).unwrap_or_default();
        for (position, parameter) in function.parameters.iter().enumerate() {
            let slot = (&*parameter.name, "");
            // These operands show what a one-instruction function is used for.
            let is_telling = plan.is_one_step
                && matches!(
                    values.get(&slot),
                    Some(Value::Constant(Term::Number(-1 | 0 | 0xffff_ffff)))
                );
            if !plan.tracked.contains_key(slot.0) && !is_telling {
                values.remove(&slot);
            } else if let Some(argument) = call.arguments.get(position) {
                let fields = outer
                    .iter()
                    .filter(|it| it.0.0 == handed(argument) && !it.0.1.is_empty());
                values.extend(fields.map(|(from, value)| ((slot.0, from.1), value.clone())));
            }
        }
        let is_untold = move |symbol: &str| match symbol.contains(' ') {
            true => expression::variables(symbol).any(|name| own.contains(&name)),
            false => untold.contains(&symbol),
        };
        (
            Context {
                function: callee,
                values,
            },
            is_untold,
        )
    }

    /// Gives the caller what the callee has left in its fields and references.
    pub fn take_back(
        &self,
        call: &'a Call,
        callee: usize,
        inner: &Values<'a>,
        world: &mut World<'a>,
    ) {
        let function = &self.scope.program.functions[callee];
        if let Some(object) = self.receiver(call, callee) {
            for name in function.fields().iter().map(|field| &*field.name) {
                let is_hidden = function.declares(name) && function.writers(name).is_empty();
                let value = inner.get(&(name, "")).filter(|_| !is_hidden);
                let slot = object.map_or((name, ""), |object| (object, name));
                let is_tracked = self.plan.tracked.contains_key(slot.0);
                world.values.extend(
                    value
                        .filter(|_| is_tracked)
                        .map(|value| (slot, value.clone())),
                );
            }
        }
        for (parameter, argument) in function.parameters.iter().zip(&call.arguments) {
            if parameter.is_reference && self.plan.tracked.contains_key(handed(argument)) {
                let fields = inner
                    .iter()
                    .filter(|it| it.0.0 == parameter.name && !it.0.1.is_empty());
                world.values.extend(
                    fields.map(|(from, value)| ((handed(argument), from.1), value.clone())),
                );
            }
        }
    }

    /// Gives a new object's fields their defaults or, without a constructor, the values in its braces.
    pub fn initialise(&self, call: &'a Call, is_aggregate: bool, world: &mut World<'a>) {
        let Some(object) = call
            .receiver
            .as_deref()
            .filter(|it| self.plan.tracked.contains_key(it))
        else {
            return;
        };
        world.forget(object);
        for (position, field) in self
            .scope
            .function
            .classes
            .get(&call.class.name)
            .into_iter()
            .flat_map(|class| &class.fields)
            .enumerate()
        {
            let value = match call.arguments.get(position).filter(|_| is_aggregate) {
                Some(given) => self.scope.value(given, &world.values),
                None => (field
                    .value
                    .as_ref()
                    .map(|text| self.scope.solver.parse(text)))
                .filter(|term| matches!(term, Term::Number(_)))
                .map(Value::Constant),
            };
            let value = value.filter(|value| *value != Value::RunTime);
            world
                .values
                .extend(value.map(|value| ((object, &*field.name), value)));
        }
    }
}

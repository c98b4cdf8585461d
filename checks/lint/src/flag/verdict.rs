//! Weighs the worlds in which one instruction takes the flag against each other.

use super::call::is_shared;
use super::report::Reader;
use super::scope::Scope;
use super::world::{Doubt, Origin, Trace, World};
use super::{Reading, Sighting};
use crate::expression::Term;
use crate::{Finding, Level, Rule};

/// Reports what is wrong, and leaves in `demands` what only a caller can answer.
pub fn judge<'a>(
    scope: Scope<'a, '_>,
    reading: Reading<'a>,
    is_root: bool,
    findings: &mut Vec<Finding>,
    demands: &mut Vec<(Trace, Sighting<'a>)>,
) {
    let reader = Reader::new(scope, reading.reader.clone());
    let is_left_to_caller = |it: &Sighting| it.world.flag.origin == Origin::Caller && !is_root;
    let (supplied, unsupplied): (Vec<_>, Vec<_>) = reading
        .sightings
        .iter()
        .partition(|it| reader.is_supplied(&it.world.flag, is_root));
    let mut found = Vec::new();
    for &sighting in supplied.iter().filter(|it| is_left_to_caller(it)) {
        let others = Vec::from_iter(supplied.iter().copied().filter(|it| !is_left_to_caller(it)));
        let mut demand = sighting.clone();
        demand.world.lose(|subject| !is_shared(subject));
        demand.floor =
            (sighting.floor.max(demand.world.doubt)).max(doubt(&sighting.world, &others));
        demand.is_partial |= !others.is_empty();
        // Where this function sets the flag for it too, its callers would only gather more doubt.
        match demand.floor {
            Doubt::Remote => {}
            Doubt::Grave if sighting.floor == Doubt::Grave && !others.is_empty() => {
                found.push((Doubt::Grave, reader.unset()))
            }
            _ => demands.push((reading.reader.clone(), demand)),
        }
    }
    for &sighting in &unsupplied {
        let mut finding = reader.fault(&sighting.world.flag);
        if finding.rule == Rule::NoProducer && (sighting.is_partial || !supplied.is_empty()) {
            finding.message += " on some path";
        }
        let doubt = doubt(&sighting.world, &supplied).max(sighting.floor);
        if doubt == Doubt::Slight {
            finding.level = finding.level.max(Level::Warning);
        }
        finding.message += &example(scope, &sighting.world, doubt);
        found.push((doubt, finding));
    }
    // A flag that is there may still not survive the way. That is certain if no likelier world is safe.
    let hazards = supplied.iter().filter(|it| !is_left_to_caller(it));
    let hazards = Vec::from_iter(hazards.map(|it| (it, reader.hazard(&it.world.flag))));
    let is_safe =
        |hazard: &Option<Finding>| hazard.as_ref().is_none_or(|it| it.level == Level::Note);
    let safe = Vec::from_iter(hazards.iter().filter(|it| is_safe(&it.1)).map(|it| *it.0));
    let has_safe = !safe.is_empty();
    for (sighting, hazard) in hazards {
        let Some(hazard) = hazard else { continue };
        let doubt = match (hazard.rule, sighting.floor) {
            (_, Doubt::Remote) => Doubt::Remote,
            (Rule::FlagAcrossStatements, _) => Doubt::None,
            _ if hazard.level == Level::Note => Doubt::None,
            (Rule::MixedFlag, _) if has_safe => doubt(&sighting.world, &safe).max(sighting.floor),
            _ if has_safe => sighting.world.doubt.max(sighting.floor),
            (_, floor) => floor,
        };
        if doubt < Doubt::Grave || hazard.level == Level::Error {
            found.push((doubt, hazard));
        }
    }

    let has = |rule| {
        found
            .iter()
            .any(|it| it.0 <= Doubt::Slight && it.1.rule == rule)
    };
    let is_looped = has(Rule::FlagAcrossLoop);
    let has_fault = found
        .iter()
        .any(|it| it.0 <= Doubt::Slight && it.1.level != Level::Note);
    for (doubt, finding) in found {
        match doubt {
            // One fix mends the first pass too.
            _ if is_looped && finding.rule == Rule::FlagAcrossStatements => {}
            Doubt::None | Doubt::Slight if !has_fault || finding.level != Level::Note => {
                findings.push(finding)
            }
            Doubt::Grave if !has_fault => findings.push(reader.undecided(&finding)),
            _ => {}
        }
    }
}

/// The doubt that a run is in `world`, and not in one of the `others`.
fn doubt<'a>(world: &World<'a>, others: &[&Sighting<'a>]) -> Doubt {
    // Two conditions that are not free may be tied to each other in a way that the source hides.
    let unfree = world
        .facts
        .keys()
        .filter(|subject| subject.1 != Doubt::None)
        .count();
    let apart_from = |other: &&Sighting<'a>| {
        let facts = &other.world.facts;
        let parting = world
            .facts
            .iter()
            .filter(|(subject, samples)| facts.get(subject).is_none_or(|it| it & !*samples != 0));
        let doubts = parting.map(|(subject, _)| {
            let shares_name = |name| {
                let mut rest = world.facts.keys().filter(|it| *it != subject);
                rest.any(|it| it.0.names().any(|other| other == name))
            };
            let is_tied =
                (subject.1 == Doubt::Slight && unfree > 1) || subject.0.names().any(shares_name);
            if is_tied { Doubt::Grave } else { subject.1 }
        });
        doubts.fold(world.doubt, Doubt::max)
    };
    others.iter().map(apart_from).min().unwrap_or_default()
}

/// Values of the constants that lead into a world.
fn example<'a>(scope: Scope<'a, '_>, world: &World<'a>, doubt: Doubt) -> String {
    let values = world
        .facts
        .iter()
        .filter_map(|(subject, &samples)| match subject.0 {
            Term::Symbol(name) if doubt == Doubt::Slight || samples.count_ones() == 1 => {
                Some(format!("`{name:.60}` is {}", scope.solver.example(samples)))
            }
            _ => None,
        });
    match Vec::from_iter(values).join(" and ") {
        values if values.is_empty() || doubt > Doubt::Slight => String::new(),
        values => format!(", when {values}"),
    }
}

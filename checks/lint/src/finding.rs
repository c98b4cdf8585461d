//! What is reported, and where.

use crate::{Place, Rule};

/// How bad a finding is, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// The code is wrong, or could not be checked.
    Error,
    /// The code is wrong if the compiler makes a choice that is open to it.
    Warning,
    /// The code leans on something that works but is not promised.
    Note,
}

impl Level {
    /// As printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// Where a piece of code is, with the way there through macros and inlined calls.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Each use or call, outermost first, and last the code itself.
    pub frames: Vec<Place>,
    /// The whole statement, anywhere in which a comment can silence a rule.
    pub statement: Option<Place>,
    /// The PTX instruction, when the frames are in the source that it was compiled from.
    pub compiled: Option<Place>,
}

impl From<Place> for Site {
    fn from(place: Place) -> Self {
        Self {
            frames: vec![place],
            ..Self::default()
        }
    }
}

impl Site {
    /// The same code, reached through these calls, outermost first.
    pub fn through<'a>(&self, calls: impl Iterator<Item = &'a Site>) -> Self {
        let frames = calls.flat_map(|call| &call.frames).chain(&self.frames);
        Self {
            frames: frames.copied().collect(),
            ..self.clone()
        }
    }

    /// The frame at which the ways here and to `other` part: where the two were put together.
    fn apart_from(&self, other: Option<&Site>) -> Place {
        let mut pairs = self
            .frames
            .iter()
            .zip(other.map_or(&[][..], |site| &site.frames));
        let parting = pairs.find(|(own, other)| own != other).map(|pair| pair.0);
        parting.or(self.frames.last()).copied().unwrap_or_default()
    }
}

/// One fault.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind, which says what can go wrong and how to fix it.
    pub rule: Rule,
    /// How bad it is.
    pub level: Level,
    /// What was found here.
    pub message: String,
    /// Where to mend it.
    pub place: Place,
    /// Other code that plays a part.
    pub labels: Vec<(Place, String)>,
    /// Where a comment can silence it.
    pub(crate) extents: Vec<Place>,
}

impl Finding {
    pub(crate) fn new(rule: Rule, level: Level, site: &Site, message: impl Into<String>) -> Self {
        Self::placed(rule, level, site, None, message.into())
    }

    /// A fault in how `site` and `other` go together.
    pub(crate) fn between(
        (rule, level): (Rule, Level),
        site: &Site,
        message: impl Into<String>,
        other: &Site,
        label: &str,
    ) -> Self {
        let mut finding = Self::placed(rule, level, site, Some(other), message.into());
        finding.label(other.apart_from(Some(site)), label);
        if let Some(compiled) = other.compiled {
            finding.label(compiled, label);
        }
        finding
    }

    pub(crate) fn not_analysed(site: &Site, message: impl Into<String>) -> Self {
        Self::new(Rule::NotAnalysed, Level::Error, site, message)
    }

    fn placed(
        rule: Rule,
        level: Level,
        site: &Site,
        other: Option<&Site>,
        message: String,
    ) -> Self {
        let place = site.apart_from(other);
        let extents = site
            .frames
            .iter()
            .chain(&site.statement)
            .chain(&site.compiled);
        let (labels, extents) = (Vec::new(), extents.copied().collect());
        let mut finding = Self {
            rule,
            level,
            message,
            place,
            labels,
            extents,
        };
        if let [outermost, .., innermost] = site.frames[..] {
            finding.label(outermost, "reached from here");
            finding.label(innermost, "the instruction is here");
        }
        if let Some(compiled) = site.compiled {
            finding.label(compiled, "compiled to this");
        }
        finding
    }

    pub(crate) fn label(&mut self, place: Place, text: &str) {
        if place != self.place && self.labels.iter().all(|label| label.0 != place) {
            self.labels.push((place, text.to_owned()));
        }
    }
}

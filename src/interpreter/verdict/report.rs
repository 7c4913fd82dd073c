//! Names the instruction behind a doubt, as a compiler names a line.

use std::fmt;
use std::sync::OnceLock;

use serde::Serialize;

use crate::interpreter::machine::Reach;
use crate::interpreter::program::Position;
use crate::interpreter::value::{Cause, Reason, Site, Value};
use crate::ir::{Id, Instruction, Module, SourceMap};

/// The names are the module's own: escape them before they reach a terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct InstructionLocation {
    pub id: Option<Id>,
    pub opcode: String,
    /// The name of a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl InstructionLocation {
    /// Such as `%88 OpUDiv`, or a variable's name in backquotes.
    fn subject(&self) -> String {
        match (&self.name, self.id) {
            (Some(name), _) => format!("`{name}`"),
            (None, Some(id)) => format!("%{id} {}", self.opcode),
            (None, None) => self.opcode.clone(),
        }
    }

    /// Such as `a.comp:11 in mask`.
    pub(super) fn location(&self) -> Option<String> {
        let function = self.function.as_ref()?;
        Some(match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line} in {function}"),
            _ => format!("in {function}"),
        })
    }

    fn write_prefix(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location().map_or(Ok(()), |location| write!(formatter, "{location}: "))
    }
}

impl fmt::Display for InstructionLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.subject())?;
        self.location().map_or(Ok(()), |location| write!(formatter, " ({location})"))
    }
}

/// Why an output may differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub reason: Reason,
    #[serde(flatten)]
    pub place: InstructionLocation,
    pub message: String,
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.write_prefix(formatter)?;
        formatter.write_str(&self.message)
    }
}

/// Undefined behaviour that reached an output, a branch or an address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Undefined {
    pub kind: Reason,
    #[serde(flatten)]
    pub place: InstructionLocation,
    /// The first that it happened in.
    pub invocation: [u32; 3],
    pub reaches: Reach,
    /// The variable that was never set, or the other side of a race.
    pub origin: Option<InstructionLocation>,
    pub message: String,
    /// The names of the made-up inputs that it follows from, where those have been looked for.
    pub inputs: Vec<String>,
    /// Where `place` and `origin` are in the module.
    #[serde(skip)]
    pub sites: [Option<Position>; 2],
}

impl Undefined {
    /// Whether it would happen in a draw of several primitives, and did not in this run.
    pub fn is_foreseen(&self) -> bool {
        self.kind == Reason::DivergentDescriptor && self.origin.is_some()
    }
}

impl fmt::Display for Undefined {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.write_prefix(formatter)?;
        let [x, y, z] = self.invocation;
        write!(formatter, "{}, in invocation ({x},{y},{z})", self.message)?;
        formatter.write_str(match self.reaches {
            _ if matches!(
                self.kind,
                Reason::UnwrittenOutput | Reason::Unreachable | Reason::TooManyOutputs
            ) =>
            {
                ""
            }
            Reach::Output => "; the value reaches an output",
            Reach::Branch => "; the value decides a branch",
            Reach::Address => "; the value is used in an address",
            Reach::Barrier => "",
        })?;
        match &self.inputs[..] {
            [] => Ok(()),
            [input] => write!(formatter, ". It follows from the made-up input `{input}`"),
            inputs => {
                write!(formatter, ". It follows from the made-up inputs `{}`", inputs.join("`, `"))
            }
        }
    }
}

/// Turns sites into places.
pub struct Reporter {
    module: Module,
    positions: Vec<Position>,
    sources: OnceLock<SourceMap>,
}

impl Reporter {
    pub fn new(module: &Module, positions: Vec<Position>) -> Self {
        Self { module: module.clone(), positions, sources: OnceLock::new() }
    }

    pub fn instruction(&self, site: Site) -> Option<&Instruction> {
        self.module.at(*self.positions.get(site as usize)?)
    }

    pub fn place(&self, site: Site) -> InstructionLocation {
        let Some(instruction) = self.instruction(site) else {
            return InstructionLocation::default();
        };
        let (id, position) = (instruction.result(), self.positions[site as usize]);
        let name = if instruction.is_variable() {
            id.and_then(|id| self.module.globals.name(id))
        } else {
            None
        };
        let mut place = InstructionLocation {
            id,
            opcode: instruction.name(),
            name,
            ..InstructionLocation::default()
        };
        if let Some(function) = position.function {
            let sources = self.sources.get_or_init(|| SourceMap::of(&self.module));
            let location = sources
                .location(&self.module.functions[function as usize], position.index as usize);
            (place.function, place.file, place.line) =
                (Some(location.function), location.file, location.line);
        }
        place
    }

    pub fn explain(&self, cause: Cause) -> Explanation {
        let (reason, place) = (cause.before_conversion().reason(), self.place(cause.site()));
        Explanation { reason, message: format!("{} {}", place.subject(), reason.text()), place }
    }

    pub fn undefined(&self, value: &Value, reaches: Reach) -> Undefined {
        let mut cause = value.cause();
        // This is asked only of a variant that leaves unset what the original sets.
        if cause.reason() == Reason::UnreadOutput {
            cause = Cause::new(Reason::UnwrittenOutput, cause.site());
        }
        let Explanation { reason: kind, place, mut message } = self.explain(cause);
        let origin = value.origin().map(|site| self.place(site));
        match (kind, &origin) {
            (Reason::Uninitialized, Some(variable)) => {
                message =
                    format!("{} reads {} where it is not set", place.subject(), variable.subject());
            }
            (Reason::UndefinedValue, Some(undefined)) => {
                message = format!("{message}, {}", undefined.subject())
            }
            (Reason::DivergentDescriptor, Some(input)) => {
                message = format!(
                    "{} indexes descriptors with the flat input {} and has no NonUniform, which is \
                     undefined if that input differs within a draw",
                    place.subject(),
                    input.subject()
                );
            }
            (_, Some(other)) => message = format!("{message}'s {other}"),
            _ => {}
        }
        let sites = [Some(cause.site()), value.origin()]
            .map(|site| self.positions.get(site? as usize).copied());
        Undefined {
            kind,
            place,
            invocation: value.invocation(),
            reaches,
            origin,
            message,
            inputs: Vec::new(),
            sites,
        }
    }
}

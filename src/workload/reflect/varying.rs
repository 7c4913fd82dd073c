//! Splits a stage's input or output variable into ports, by Vulkan's rules for assigning locations.

use super::usage::Usage;
use super::variable::number;
use super::{NESTING_LIMIT, Stage, Variable, array_type, scalar_type, stated_size};
use crate::ir::spirv::{BuiltIn, Decoration, Op, StorageClass};
use crate::ir::{Globals, Id};
use crate::workload::data::{Attribute, Port, Rate};
use crate::workload::error::{Result, RunError, refused};

/// More than any device passes between stages. A payload of 16 KiB fits too.
const SCALAR_LIMIT: u32 = 1 << 14;
const LOCATION_LIMIT: u32 = 1 << 10;

#[derive(Clone, Debug)]
pub struct Varying {
    pub variable: Variable,
    pub is_output: bool,
    /// Whether the code names it.
    pub is_used: bool,
    pub rate: Rate,
    /// The length of its array of vertices or primitives.
    pub length: Option<u64>,
    /// All its scalars in the order of declaration; for such an array, those of one element.
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub name: String,
    pub port: Port,
    /// False for a built-in that the code leaves alone, as it does most of `gl_PerVertex`.
    pub is_needed: bool,
}

impl Varying {
    /// `None` for a built-in input that follows from the launch, such as an invocation's index.
    pub(super) fn read(
        globals: &Globals,
        usage: &Usage,
        stage: Stage,
        variable: Variable,
    ) -> Result<Option<Self>> {
        use BuiltIn::*;
        let is_payload = variable.class == StorageClass::TaskPayloadWorkgroupEXT;
        let is_output = variable.class == StorageClass::Output
            || is_payload && matches!(stage, Stage::Task { .. });
        let built_in = number(globals, variable.id, Decoration::BuiltIn);
        let is_passed_on = |it| {
            matches!(
                BuiltIn::from_u32(it),
                Some(
                    Position
                        | PointSize
                        | ClipDistance
                        | CullDistance
                        | TessLevelOuter
                        | TessLevelInner
                        | TessCoord
                )
            )
        };
        let is_computed = match stage {
            Stage::Compute { .. } => true,
            Stage::Fragment | Stage::Vertex => variable.built_in(globals).is_some(),
            _ => built_in.is_some_and(|it| !is_passed_on(it)),
        };
        if is_computed && !is_output {
            return Ok(None);
        }
        let rate =
            if is_payload { Rate::Invocation } else { rate(globals, stage, &variable, is_output) };
        let is_array = matches!(rate, Rate::PerVertex | Rate::PerPrimitive);
        let array = if is_array { array_type(globals, variable.type_id) } else { None };
        let length = array.map(|array| stated_size(globals, array.id(1))).transpose()?;
        let type_id = array.map_or(variable.type_id, |array| array.id(0));
        let location = number(globals, variable.id, Decoration::Location).unwrap_or(0);
        let component = number(globals, variable.id, Decoration::Component).unwrap_or(0);
        let next = match built_in {
            _ if is_payload => Attribute::Payload { first: 0 },
            Some(built_in) => Attribute::BuiltIn { built_in },
            None => Attribute::Location { location, component },
        };
        let is_used = usage.used.contains(&variable.id);
        let mut splitter = Splitter {
            globals,
            usage,
            variable: &variable,
            rate,
            next,
            is_needed: built_in.is_none() || is_used,
            budget: SCALAR_LIMIT * 2,
            pieces: Vec::new(),
        };
        let unnamed = built_in.map(|_| next.to_string());
        let name = variable.names.first().cloned().or(unnamed).unwrap_or_else(|| variable.name());
        splitter.split(type_id, &name, 0)?;
        let pieces = splitter.pieces;
        Ok(Some(Self { variable, is_output, is_used, rate, length, pieces }))
    }
}

fn rate(globals: &Globals, stage: Stage, variable: &Variable, is_output: bool) -> Rate {
    use BuiltIn::*;
    let block = array_type(globals, variable.type_id).map_or(variable.type_id, |it| it.id(0));
    let has = |wanted: Decoration| {
        let mut decorations = globals.decorations(variable.id).chain(globals.decorations(block));
        decorations.any(|it| it.decoration == wanted as u32)
    };
    let built_in = number(globals, variable.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    let is_patch =
        has(Decoration::Patch) || matches!(built_in, Some(TessLevelOuter | TessLevelInner));
    let is_of_primitive = has(Decoration::PerPrimitiveEXT)
        || matches!(
            built_in,
            Some(PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT)
        );
    match stage {
        Stage::TessellationControl { .. } | Stage::TessellationEvaluation { .. } if is_patch => {
            Rate::PerPatch
        }
        Stage::TessellationControl { .. } => Rate::PerVertex,
        Stage::TessellationEvaluation { .. } | Stage::Geometry { .. }
            if !is_output && built_in != Some(TessCoord) =>
        {
            Rate::PerVertex
        }
        Stage::Mesh { .. } if is_of_primitive => Rate::PerPrimitive,
        Stage::Mesh { .. } => Rate::PerVertex,
        Stage::Fragment if has(Decoration::PerVertexKHR) => Rate::PerVertex,
        _ => Rate::Invocation,
    }
}

struct Splitter<'a> {
    globals: &'a Globals,
    usage: &'a Usage,
    variable: &'a Variable,
    rate: Rate,
    /// The attribute of the next piece.
    next: Attribute,
    is_needed: bool,
    /// How many more scalars and composites it may have.
    budget: u32,
    pieces: Vec<Piece>,
}

impl Splitter<'_> {
    fn unfit(&self) -> RunError {
        refused(format!("`{}` is more than can pass between stages", self.variable.name()))
    }

    fn spend(&mut self, parts: u64) -> Result<()> {
        let left = u64::from(self.budget).checked_sub(parts).ok_or_else(|| self.unfit())?;
        self.budget = left as u32;
        Ok(())
    }

    fn split(&mut self, type_id: Id, name: &str, depth: usize) -> Result<()> {
        self.spend(1)?;
        let globals = self.globals;
        let definition = if depth < NESTING_LIMIT { globals.definition(type_id) } else { None };
        let definition = definition.ok_or_else(|| self.unfit())?;
        if let Some(port) = self.port(type_id)? {
            self.spend(u64::from(port.width) - 1)?;
            self.next = match port.address(port.width - 1).0 {
                Attribute::Location { location, .. } => {
                    // The elements of an array all start at one component.
                    let Attribute::Location { component, .. } = port.attribute else {
                        return Err(self.unfit());
                    };
                    Attribute::Location { location: location + 1, component }
                }
                Attribute::Payload { first } => Attribute::Payload { first: first + 1 },
                other => other,
            };
            self.pieces.push(Piece { name: name.to_owned(), port, is_needed: self.is_needed });
            return Ok(());
        }
        match self.repetition(type_id)? {
            Some((element, count)) => (0..count)
                .try_for_each(|index| self.split(element, &format!("{name}[{index}]"), depth + 1)),
            None if definition.is(Op::TypeStruct) => {
                self.split_members(type_id, definition.ids(), name, depth)
            }
            None => Err(self.unfit()),
        }
    }

    fn repetition(&self, type_id: Id) -> Result<Option<(Id, u64)>> {
        let Some(definition) = self.globals.definition(type_id) else { return Ok(None) };
        Ok(match definition.op() {
            Op::TypeVector | Op::TypeMatrix => Some((definition.id(0), definition.arg(1).into())),
            Op::TypeArray => Some((definition.id(0), stated_size(self.globals, definition.id(1))?)),
            _ => None,
        })
    }

    /// At a location, a scalar or a vector is one port. Elsewhere, so is any array of those.
    fn port(&self, mut type_id: Id) -> Result<Option<Port>> {
        let (depth, most) = match self.next {
            Attribute::Location { location, component }
                if location >= LOCATION_LIMIT || component > 3 =>
            {
                return Err(self.unfit());
            }
            Attribute::Location { .. } => {
                (usize::from(self.globals.op_of(type_id) == Op::TypeVector), 4)
            }
            _ => (NESTING_LIMIT, SCALAR_LIMIT),
        };
        let mut width = 1u64;
        for _ in 0..depth {
            let Some((element, count)) = self.repetition(type_id)? else { break };
            (type_id, width) = (element, width.saturating_mul(count));
        }
        let Some(scalar) = scalar_type(self.globals, type_id) else { return Ok(None) };
        if !(1..=most.into()).contains(&width) {
            return Err(self.unfit());
        }
        Ok(Some(Port { attribute: self.next, rate: self.rate, scalar, width: width as u32 }))
    }

    fn split_members(
        &mut self,
        type_id: Id,
        members: &[Id],
        name: &str,
        depth: usize,
    ) -> Result<()> {
        let globals = self.globals;
        let namings =
            globals.instructions().iter().filter(|it| it.is(Op::MemberName) && it.id(0) == type_id);
        let namings: Vec<_> = namings.collect();
        for (index, &member) in (0..).zip(members) {
            let decoration = |wanted: Decoration| {
                let mut own = globals.decorations(type_id).filter(|it| it.member == Some(index));
                own.find(|it| it.decoration == wanted as u32)?.parameters.first().copied()
            };
            let own_name =
                namings.iter().find(|it| it.arg(1) == index).map(|it| it.string_arg(2).0);
            let name = if let Some(built_in) = decoration(Decoration::BuiltIn) {
                self.next = Attribute::BuiltIn { built_in };
                let is_array = matches!(self.rate, Rate::PerVertex | Rate::PerPrimitive);
                self.is_needed = self.usage.uses_member(globals, self.variable.id, is_array, index);
                own_name.unwrap_or_else(|| self.next.to_string())
            } else {
                if let Attribute::Location { location, component } = &mut self.next {
                    *location = decoration(Decoration::Location).unwrap_or(*location);
                    *component = decoration(Decoration::Component).unwrap_or(0);
                }
                format!("{name}.{}", own_name.unwrap_or_else(|| index.to_string()))
            };
            self.split(member, &name, depth + 1)?;
        }
        Ok(())
    }
}

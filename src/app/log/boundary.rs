//! Finds the instructions at which values enter or leave an invocation, and lays out their log.
//!
//! A log is a row of records. Each starts with its number, and holds the values of a run of such
//! instructions that no branch or call interrupts. Branches themselves are not logged: that would
//! make logs huge, and would keep a driver from making the very changes that go wrong.

use super::prepare::{Prepared, owns_outputs, prepare};
use crate::ir::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{EntryPoint, Globals, Id, IdMap, Index, Instruction, Module, ScalarKind, Site};
use crate::passes::words::word_count;

/// A record ends once it is this long, so that the device need not keep many values waiting.
const RECORD_WORDS: usize = 40;
const VALUE_WORD_LIMIT: usize = 2048;
const DEEPEST_CALLS: usize = 64;

/// Where a value goes when it leaves the invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A buffer, an image or an output of the stage. The next stage need not read every varying.
    Output { is_sure_to_be_read: bool },
    /// It chooses an element or a texel.
    Address,
    /// Shared memory or other invocations, from where it may never reach an output.
    Elsewhere,
}

/// How many elements an index chooses among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u32),
    /// Of the runtime array that ends a buffer. It is logged in the word after the index.
    OfBuffer {
        buffer: Id,
        member: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub length: Length,
    /// Whether robust buffer access would make an index past it harmless.
    pub is_in_buffer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Incoming,
    Outgoing(Destination),
    /// It leaves as an address.
    Index(Option<Bound>),
}

#[derive(Clone, Debug)]
pub struct LoggedValue {
    pub id: Id,
    pub type_id: Id,
    pub role: Role,
    /// The instruction at which it enters or leaves.
    pub site: Site,
    /// In words, from the start of its record.
    pub offset: usize,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Its first and its last instruction.
    pub first: Site,
    pub last: Site,
    pub values: Vec<LoggedValue>,
    /// With the word for its number.
    pub words: usize,
    /// Whether nothing is logged after it: the invocation ends, or becomes a helper.
    pub ends_log: bool,
}

pub struct Boundary {
    pub module: Module,
    pub entry: EntryPoint,
    pub output_loads: IdMap<bool>,
    /// A record's number is its position here, plus 1. They are in the order of the code.
    pub records: Vec<Record>,
}

/// Tells what is inside an invocation from what is outside.
pub(super) struct Sides<'a> {
    pub globals: &'a Globals,
    pub index: Index<'a>,
    owns_outputs: bool,
}

impl<'a> Sides<'a> {
    pub fn new(module: &'a Module, entry: &EntryPoint) -> Self {
        Self {
            globals: &module.globals,
            index: Index::of(module),
            owns_outputs: owns_outputs(entry),
        }
    }

    pub fn is_own_class(&self, class: StorageClass) -> bool {
        matches!(class, StorageClass::Function | StorageClass::Private)
            || class == StorageClass::Output && self.owns_outputs
    }

    fn class_of(&self, pointer: Id) -> Option<StorageClass> {
        self.globals.storage_class(self.index.type_of(pointer))
    }

    fn is_own_pointer(&self, id: Id) -> bool {
        self.class_of(id).is_some_and(|class| self.is_own_class(class))
    }

    /// A cooperative matrix counts, as it is spread over the invocations of a subgroup.
    pub fn is_outside_type(&self, type_id: Id) -> bool {
        use Op::*;
        match self.globals.op_of(type_id) {
            TypePointer | TypeUntypedPointerKHR => {
                !self.globals.storage_class(type_id).is_some_and(|class| self.is_own_class(class))
            }
            TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix | TypeArray
            | TypeRuntimeArray | TypeStruct | TypeFunction => false,
            op => op.is_type(),
        }
    }

    /// Whether it gives a handle or a pointer to the outside, of which nothing is logged.
    pub fn gives_outside_value(&self, instruction: &Instruction) -> bool {
        !matches!(instruction.op(), Op::Function | Op::FunctionParameter | Op::FunctionCall)
            && instruction.result_type().is_some_and(|type_id| self.is_outside_type(type_id))
    }

    fn operands(instruction: &Instruction) -> Vec<Id> {
        let mut operands = Vec::new();
        instruction.for_each_use(|id| operands.push(id));
        operands.drain(..usize::from(instruction.result_type().is_some()).min(operands.len()));
        operands
    }

    /// Whether an instruction takes something from outside the invocation, or acts on the outside.
    pub fn crosses(&self, instruction: &Instruction) -> bool {
        use Op::*;
        let effects = instruction.effects();
        if instruction.ends_invocation() {
            return true;
        }
        if effects.is_control_flow || instruction.is_non_semantic() || leads_on(instruction) {
            return false;
        }
        match instruction.op() {
            Phi | Select | CopyLogical | CompositeConstruct | CompositeInsert | Variable => false,
            Load | Store => !self.is_own_pointer(instruction.id(0)),
            ImageSparseTexelsResident => true,
            ExtInst if effects.writes_memory => {
                !instruction.write_target().is_some_and(|target| self.is_own_pointer(target))
            }
            _ => {
                let is_outside = |&id: &Id| {
                    self.is_outside_type(id) || self.is_outside_type(self.index.type_of(id))
                };
                !effects.is_pure()
                    || self.gives_outside_value(instruction)
                    || Self::operands(instruction).iter().any(is_outside)
            }
        }
    }

    /// Whether the code computes a value, and it has anything to log.
    fn is_logged(&self, id: Id) -> bool {
        let type_id = self.index.type_of(id);
        self.globals.definition(id).is_none()
            && !self.is_outside_type(type_id)
            && word_count(self.globals, type_id) > 0
    }

    fn destination(&self, instruction: &Instruction, operand: Id) -> Destination {
        let output = Destination::Output { is_sure_to_be_read: true };
        let operands = Self::operands(instruction);
        let first_type = operands.first().map_or(Id::INVALID, |&first| self.index.type_of(first));
        let is_on_image =
            matches!(self.globals.op_of(first_type), Op::TypeImage | Op::TypeSampledImage);
        if instruction.is(Op::Store) || instruction.is_atomic() {
            return match self.class_of(instruction.id(0)) {
                Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => {
                    Destination::Elsewhere
                }
                Some(StorageClass::Output) => Destination::Output { is_sure_to_be_read: false },
                _ => output,
            };
        }
        match instruction.op() {
            Op::ImageWrite if operand == instruction.id(2) => output,
            Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT => output,
            _ if is_on_image => Destination::Address,
            _ => Destination::Elsewhere,
        }
    }

    /// The computed indices that lead to a pointer, as far as its own function shows them. They
    /// are logged where the pointer is used, as an unused pointer may point anywhere.
    fn indices(&self, mut pointer: Id) -> Vec<(Id, Role)> {
        let mut chains = Vec::new();
        while let Some(chain) = self.index.definition(pointer).filter(|it| leads_on(it)) {
            if chains.contains(&chain) {
                break;
            }
            chains.push(chain);
            pointer = chain.id(0);
        }
        let mut indices = Vec::new();
        // The buffer and its member, while the indices so far lead to a member of a buffer.
        let (mut member, mut is_at_start) = (None, self.globals.definition(pointer).is_some());
        for chain in chains.into_iter().rev() {
            let base_type = self.index.type_of(chain.id(0));
            let mut type_id = if chain.is_chain() { self.globals.pointee(base_type) } else { None };
            for &index in chain.ids_from(1) {
                let composite = type_id.and_then(|type_id| self.globals.definition(type_id));
                if self.is_logged(index) {
                    let bound = composite.and_then(|it| self.bound(it, base_type, member));
                    indices.push((index, Role::Index(bound)));
                }
                member = None;
                type_id = composite.map(|composite| {
                    if !composite.is(Op::TypeStruct) {
                        return composite.id(0);
                    }
                    let number = self.globals.integer_value(index).unwrap_or(0) as u32;
                    member = is_at_start.then_some((pointer, number));
                    composite.id(number as usize)
                });
                is_at_start = false;
            }
        }
        indices
    }

    fn bound(
        &self,
        composite: &Instruction,
        pointer_type: Id,
        member: Option<(Id, u32)>,
    ) -> Option<Bound> {
        use StorageClass::*;
        let class = self.globals.storage_class(pointer_type)?;
        let length = match composite.op() {
            Op::TypeVector | Op::TypeMatrix => Length::Fixed(composite.arg(1)),
            // Front ends declare an array of one element where they do not know the length.
            Op::TypeArray => {
                let length = u32::try_from(self.globals.evaluate(composite.id(1))?).ok()?;
                Length::Fixed(Some(length).filter(|&length| length > 1)?)
            }
            Op::TypeRuntimeArray => {
                member.map(|(buffer, member)| Length::OfBuffer { buffer, member })?
            }
            _ => return None,
        };
        let holds_descriptors = [Decoration::Block, Decoration::BufferBlock]
            .into_iter()
            .any(|block| self.globals.decoration(composite.id(0), block).is_some());
        let is_in_buffer = matches!(class, Uniform | StorageBuffer) && !holds_descriptors;
        Some(Bound { length, is_in_buffer })
    }

    /// What is logged of an instruction that crosses the boundary.
    fn values(&self, instruction: &Instruction) -> Result<Vec<(Id, Role)>, String> {
        let mut values = Vec::new();
        for operand in Self::operands(instruction) {
            let pointee = self.globals.pointee(self.index.type_of(operand));
            if self.is_logged(operand) {
                values.push((operand, Role::Outgoing(self.destination(instruction, operand))));
            } else if !self.is_own_pointer(operand) {
                values.extend(self.indices(operand));
            } else if !pointee.is_some_and(|pointee| self.is_outside_type(pointee)) {
                return Err(format!(
                    "{} is given one of the shader's variables",
                    instruction.name()
                ));
            }
        }
        let result = instruction.result().filter(|&result| self.is_logged(result));
        values.extend(result.map(|result| (result, Role::Incoming)));
        Ok(values)
    }

    /// Refuses what could not be run apart from the outside.
    fn check(&self, instruction: &Instruction) -> Result<(), String> {
        let is_matrix = |part: Id| {
            self.is_outside_type(part)
                && self.globals.storage_class(part).is_none()
                && !self.globals.is_handle(part)
        };
        let base_type = self.index.type_of(instruction.id(0));
        let is_own_chain = instruction.is_chain() && self.is_own_pointer(instruction.id(0));
        let reaches_element = is_own_chain
            && self.globals.type_contains(base_type, true, is_matrix)
            && instruction.result_type().is_some_and(|result| {
                let pointee = self.globals.pointee(result).unwrap_or(Id::INVALID);
                self.globals.scalar_kind(pointee) != ScalarKind::Opaque
            });
        if reaches_element {
            return Err("it works on single elements of a cooperative matrix".to_owned());
        }
        Ok(())
    }
}

/// Whether it makes a pointer or a handle from the one that is its first operand.
fn leads_on(instruction: &Instruction) -> bool {
    use Op::*;
    instruction.is_chain()
        || matches!(
            instruction.op(),
            PtrAccessChain | InBoundsPtrAccessChain | ImageTexelPointer | CopyObject
        )
}

impl Boundary {
    /// The error says why the entry point cannot log.
    pub fn of(module: &Module, entry: &EntryPoint) -> Result<Self, String> {
        use ExecutionModel::*;
        let stages = [Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment];
        if !stages.into_iter().chain([GLCompute, MeshEXT, TaskEXT]).any(|stage| entry.is(stage)) {
            return Err(format!("the interpreter does not run {} shaders", entry.stage()));
        }
        let Prepared { module, output_loads } = prepare(module, entry)?;
        let mut boundary = Self { module, entry: entry.clone(), output_loads, records: Vec::new() };
        boundary.records = boundary.lay_out()?;
        Ok(boundary)
    }

    fn lay_out(&self) -> Result<Vec<Record>, String> {
        let sides = Sides::new(&self.module, &self.entry);
        let (mut records, mut open) = (Vec::new(), None::<Record>);
        for (site, instruction) in self.module.sites().filter(|(site, _)| site.function.is_some()) {
            sides.check(instruction)?;
            let in_entry =
                self.module.function_at(site).is_some_and(|it| it.id() == self.entry.function);
            let ends_log = instruction.ends_invocation()
                || instruction.is(Op::DemoteToHelperInvocation)
                || instruction.is(Op::Return) && in_entry;
            let output =
                instruction.result().and_then(|id| Some((id, *self.output_loads.get(&id)?)));
            let values = match output {
                Some((id, is_sure_to_be_read)) => {
                    vec![(id, Role::Outgoing(Destination::Output { is_sure_to_be_read }))]
                }
                None if sides.crosses(instruction) => sides.values(instruction)?,
                None => Vec::new(),
            };
            if ends_log || !values.is_empty() {
                let empty =
                    Record { first: site, last: site, values: Vec::new(), words: 1, ends_log };
                let record = open.get_or_insert(empty);
                (record.last, record.ends_log) = (site, ends_log);
                for (id, role) in values {
                    record.add(&sides, id, role)?;
                }
            }
            let is_full = open.as_ref().is_some_and(|record| record.words >= RECORD_WORDS);
            if ends_log || is_full || instruction.effects().is_control_flow {
                records.extend(open.take());
            }
        }
        Ok(records)
    }

    pub fn has_loops(&self) -> bool {
        self.module.instructions().any(|instruction| instruction.is(Op::LoopMerge))
    }

    /// The most words that an invocation can log if no loop goes round twice.
    pub fn straight_log_words(&self) -> u64 {
        let mut own = vec![0_u64; self.module.functions.len()];
        for record in &self.records {
            own[record.first.function.unwrap_or(0) as usize] += record.words as u64;
        }
        // Each round settles one more level of calls. Vulkan allows no recursion.
        let mut totals = IdMap::<u64>::default();
        for _ in 0..self.module.functions.len().min(DEEPEST_CALLS) {
            for (function, &own) in self.module.functions.iter().zip(&own) {
                let callees = function.calls().iter().filter_map(|call| totals.get(&call.callee));
                let total = callees.fold(own, |total, &callee| total.saturating_add(callee));
                totals.insert(function.id(), total);
            }
        }
        totals.get(&self.entry.function).copied().unwrap_or(0)
    }

    /// The record that starts a rest of a log, if that is all there.
    pub fn record_at(&self, rest: &[u32]) -> Option<(usize, &Record)> {
        let position = rest.first()?.checked_sub(1)? as usize;
        let record = self.records.get(position)?;
        (record.words <= rest.len()).then_some((position, record))
    }
}

impl Record {
    fn add(&mut self, sides: &Sides, id: Id, role: Role) -> Result<(), String> {
        if self.values.iter().any(|known| known.id == id && known.role == role) {
            return Ok(());
        }
        let type_id = sides.index.type_of(id);
        let words = word_count(sides.globals, type_id);
        if words > VALUE_WORD_LIMIT {
            return Err(format!("it loads or stores more than {VALUE_WORD_LIMIT} words at once"));
        }
        self.values.push(LoggedValue { id, type_id, role, site: self.last, offset: self.words });
        let has_length =
            matches!(role, Role::Index(Some(Bound { length: Length::OfBuffer { .. }, .. })));
        self.words += words + usize::from(has_length);
        Ok(())
    }
}

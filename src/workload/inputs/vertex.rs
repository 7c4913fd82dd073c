//! A vertex stage for a fragment shader: one triangle over the whole target, with an output of
//! the same type for each of the shader's inputs.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Operand};

use super::made_up::Dice;
use crate::ir::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, FunctionControl, MemoryModel,
    Op, StorageClass,
};
use crate::ir::{Globals, Id};
use crate::workload::data::{Kind, Scalar};
use crate::workload::error::{Result, RunError, refused};
use crate::workload::reflect::{Constants, Variable, scalar_type};

/// Devices take about 128 scalars, so this leaves room for the composites around them.
const PART_LIMIT: usize = 512;

impl From<dr::Error> for RunError {
    fn from(error: dr::Error) -> Self {
        refused(format!("no vertex stage can be made for it: {error}"))
    }
}

/// A scalar within an output, by the indices that lead to it.
type Leaves = Vec<(Vec<u32>, Scalar)>;

struct Feeder<'a> {
    globals: &'a Globals,
    constants: Constants<'a>,
    builder: Builder,
    float: Id,
    int: Id,
    parts: usize,
    capabilities: Vec<Capability>,
}

pub fn feeding(globals: &Globals, varyings: &[Variable], seed: u64) -> Result<Vec<u8>> {
    let mut builder = Builder::new();
    builder.set_version(1, 3);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (float, int) = (builder.type_float(32, None), builder.type_int(32, 1));
    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature)?;
    builder.begin_block(None)?;
    let (constants, capabilities) = (Constants::of(globals), vec![Capability::Shader]);
    let mut feeder = Feeder { globals, constants, builder, float, int, parts: 0, capabilities };
    let (mut interface, corner) = feeder.place_triangle()?;
    for varying in varyings {
        interface.push(feeder.feed(varying, corner, seed)?);
    }
    let Feeder { mut builder, mut capabilities, .. } = feeder;
    builder.ret()?;
    builder.end_function()?;
    builder.entry_point(ExecutionModel::Vertex, main, "main", interface);
    capabilities.sort_unstable();
    capabilities.dedup();
    capabilities.into_iter().for_each(|capability| builder.capability(capability));
    Ok(builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect())
}

impl Feeder<'_> {
    fn variable(&mut self, class: StorageClass, type_id: Id) -> Id {
        let (pointer, id) = (self.builder.type_pointer(None, class, type_id), self.builder.id());
        let operands = vec![Operand::StorageClass(class)];
        let variable = dr::Instruction::new(Op::Variable, Some(pointer), Some(id), operands);
        self.builder.module_mut().types_global_values.push(variable);
        id
    }

    fn built_in(&mut self, class: StorageClass, type_id: Id, built_in: BuiltIn) -> Id {
        let id = self.variable(class, type_id);
        self.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        id
    }

    /// Returns the built-in variables, and two coordinates that run from 0 to 1 over the target.
    fn place_triangle(&mut self) -> Result<(Vec<Id>, [Id; 2])> {
        let (float, int) = (self.float, self.int);
        let vector = self.builder.type_vector(float, 4);
        let index = self.built_in(StorageClass::Input, int, BuiltIn::VertexIndex);
        let position = self.built_in(StorageClass::Output, vector, BuiltIn::Position);
        let two = self.builder.constant_bit32(int, 2);
        let vertex = self.builder.load(int, None, index, None, [])?;
        let mut corner = [self.builder.i_mul(int, None, vertex, two)?, vertex];
        for coordinate in &mut corner {
            let zero_or_two = self.builder.bitwise_and(int, None, *coordinate, two)?;
            *coordinate = self.builder.convert_s_to_f(float, None, zero_or_two)?;
        }
        let planes = [[-1.0, 2.0, 0.0], [-1.0, 0.0, 2.0], [0.25, 0.25, 0.125], [1.0, 0.0, 0.0]];
        let parts = planes.into_iter().map(|plane| self.slope(plane, corner));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let value = self.builder.composite_construct(vector, None, parts)?;
        self.builder.store(position, value, None, [])?;
        Ok((vec![index, position], corner))
    }

    /// `base + across * u + down * v`.
    fn slope(&mut self, plane: [f64; 3], corner: [Id; 2]) -> Result<Id> {
        let float = self.float;
        let [mut sum, across, down] =
            plane.map(|value| self.builder.constant_bit32(float, (value as f32).to_bits()));
        for (factor, coordinate) in [across, down].into_iter().zip(corner) {
            let term = self.builder.f_mul(float, None, factor, coordinate)?;
            sum = self.builder.f_add(float, None, sum, term)?;
        }
        Ok(sum)
    }

    fn feed(&mut self, input: &Variable, corner: [Id; 2], seed: u64) -> Result<Id> {
        let globals = self.globals;
        let per_vertex = globals.decoration(input.id, Decoration::PerVertexKHR);
        let element = per_vertex.and(globals.definition(input.type_id)).map(|array| array.arg(0));
        let (type_id, leaves) = self.mirror(element.unwrap_or(input.type_id))?;
        let output = self.variable(StorageClass::Output, type_id);
        self.copy_placement(input.id, output);
        let place = [Decoration::Location, Decoration::Component];
        let place = place.map(|decoration| globals.decoration(input.id, decoration));
        let mut dice = Dice::new(seed, &format!("{place:?}"));
        // Three floats are often a position. Near the origin, it faces made-up eyes and lights.
        let scale = if leaves.len() == 3 { 0.25 } else { 1.0 };
        for (number, (path, scalar)) in leaves.into_iter().enumerate() {
            let value = if scalar.is_integer() {
                // These are mostly indices, into arrays that may be short.
                self.builder.constant_bit32(self.int, u32::from(seed % 2 == number as u64 % 2))
            } else {
                let (steep, slight) = (dice.between(0.8, 0.9), dice.between(0.0, 0.05));
                let base = dice.between(0.02, 0.05);
                let plane = match number % 4 {
                    0 => [base, steep, slight],
                    1 => [base, slight, steep],
                    2 => [1.0 - base, -steep / 2.0, -steep / 3.0],
                    _ => [1.0 - base, slight - 0.2, slight - 0.1],
                };
                self.slope(plane.map(|it| it * scale), corner)?
            };
            self.store(output, &path, scalar, value)?;
        }
        Ok(output)
    }

    /// `value` has 32 bits.
    fn store(&mut self, output: Id, path: &[u32], scalar: Scalar, value: Id) -> Result<()> {
        let type_id = self.scalar(scalar);
        let builder = &mut self.builder;
        let value = match (scalar.kind, scalar.bits) {
            (Kind::Unsigned, 32) => builder.bitcast(type_id, None, value)?,
            (_, 32) => value,
            (Kind::Float, _) => builder.f_convert(type_id, None, value)?,
            _ => builder.s_convert(type_id, None, value)?,
        };
        let indices: Vec<_> = path.iter().map(|&it| builder.constant_bit32(self.int, it)).collect();
        let pointer_type = builder.type_pointer(None, StorageClass::Output, type_id);
        let pointer = match path {
            [] => output,
            _ => builder.access_chain(pointer_type, None, output, indices)?,
        };
        Ok(builder.store(pointer, value, None, [])?)
    }

    fn scalar(&mut self, scalar: Scalar) -> Id {
        self.capabilities.extend(match (scalar.kind, scalar.bits) {
            (_, 16) => Some(Capability::StorageInputOutput16),
            (Kind::Float, 64) => Some(Capability::Float64),
            (_, 64) => Some(Capability::Int64),
            _ => None,
        });
        match scalar.kind {
            Kind::Float => self.builder.type_float(scalar.bits.into(), None),
            kind => self.builder.type_int(scalar.bits.into(), (kind == Kind::Signed).into()),
        }
    }

    fn copy_placement(&mut self, from: Id, to: Id) {
        for decorated in self.globals.decorations(from) {
            let Some(kind @ (Decoration::Location | Decoration::Component | Decoration::Block)) =
                Decoration::from_u32(decorated.decoration)
            else {
                continue;
            };
            let parameters = decorated.parameters.iter().map(|&it| Operand::LiteralBit32(it));
            match decorated.member {
                Some(member) => self.builder.member_decorate(to, member, kind, parameters),
                None => self.builder.decorate(to, kind, parameters),
            }
        }
    }

    /// Declares a fragment shader's type in the vertex stage.
    fn mirror(&mut self, type_id: Id) -> Result<(Id, Leaves)> {
        let unfit = || refused("its inputs are more than a vertex stage can pass on");
        self.parts += 1;
        let definition = self.globals.definition(type_id).filter(|_| self.parts <= PART_LIMIT);
        let definition = definition.ok_or_else(unfit)?;
        let repeated = |count: u64| vec![definition.arg(0); count.min(PART_LIMIT as u64) as usize];
        let parts = match definition.op() {
            Op::TypeVector | Op::TypeMatrix => repeated(definition.arg(1).into()),
            Op::TypeArray => repeated(self.constants.value(definition.arg(1))?),
            Op::TypeStruct => definition.args().to_vec(),
            _ => {
                let scalar = scalar_type(self.globals, type_id).ok_or_else(unfit)?;
                return Ok((self.scalar(scalar), vec![(Vec::new(), scalar)]));
            }
        };
        let (mut types, mut leaves) = (Vec::new(), Leaves::new());
        for (index, part) in (0..).zip(parts) {
            let (part_type, within) = self.mirror(part)?;
            types.push(part_type);
            leaves.extend(within.into_iter().map(|(path, it)| ([vec![index], path].concat(), it)));
        }
        let (first, count) = (*types.first().ok_or_else(unfit)?, types.len() as u32);
        let mirrored = match definition.op() {
            Op::TypeVector => self.builder.type_vector(first, count),
            Op::TypeMatrix => self.builder.type_matrix(first, count),
            Op::TypeArray => {
                let length = self.builder.constant_bit32(self.int, count);
                self.builder.type_array(first, length)
            }
            _ => {
                let id = self.builder.id();
                self.copy_placement(type_id, id);
                self.builder.type_struct_id(Some(id), types)
            }
        };
        Ok((mirrored, leaves))
    }
}

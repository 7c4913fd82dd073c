//! Moves values between a stage's variables and the tables of its inputs and outputs.

use super::required::is_required;
use crate::interpreter::machine::{Machine, Setting, Warp};
use crate::interpreter::program::{Home, Port, Program, Register};
use crate::interpreter::value::{Domain, Form, Reason, Value};
use crate::ir::Globals;
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use crate::workload::{Cell, Launch, Rate, Wire, Wiring, Work};

pub struct Connection<'a> {
    pub port: &'a Port,
    pub wire: Option<&'a Wire>,
    pub built_in: Option<BuiltIn>,
    /// For a fragment shader.
    pub is_flat: bool,
    pub location: Option<u32>,
    pub component: u32,
    /// For a geometry shader.
    pub stream: u32,
    /// For each cell of an output's wire, whether it must be set.
    required: Vec<bool>,
}

/// All that a stage takes and gives besides its resources.
pub struct Ports<'a> {
    pub inputs: Vec<Connection<'a>>,
    pub outputs: Vec<Connection<'a>>,
    pub wiring: &'a Wiring,
    pub tests_depth_early: bool,
}

impl<'a> Ports<'a> {
    pub fn new(globals: &Globals, program: &'a Program, work: &Work, wiring: &'a Wiring) -> Self {
        let instructions = globals.instructions().iter();
        let modes = instructions.filter(|it| it.is(Op::ExecutionMode) && it.id(0) == program.entry);
        let modes: Vec<_> = modes.filter_map(|mode| ExecutionMode::from_u32(mode.arg(1))).collect();
        let connect = |port: &'a Port| {
            let number = |decoration| globals.decoration(port.id, decoration)?.first().copied();
            let is_second_source = number(Decoration::Index).is_some_and(|index| index != 0);
            let wire = wiring.get(port.id);
            let is_required = |cell: &Option<Cell>| {
                port.is_used && cell.is_some_and(|cell| is_required(work, &modes, cell))
            };
            Connection {
                port,
                wire,
                required: wire.iter().flat_map(|wire| &wire.cells).map(is_required).collect(),
                built_in: number(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
                is_flat: globals.decoration(port.id, Decoration::Flat).is_some(),
                location: if is_second_source { None } else { number(Decoration::Location) },
                component: number(Decoration::Component).unwrap_or(0),
                stream: number(Decoration::Stream).unwrap_or(0),
            }
        };
        let is_output = |it: &Connection<'_>| {
            it.wire.map_or(it.port.class == StorageClass::Output, |wire| wire.is_output)
        };
        let (outputs, inputs) = program.ports.iter().map(connect).partition(is_output);
        let tests_depth_early = modes.contains(&ExecutionMode::EarlyFragmentTests);
        Self { inputs, outputs, wiring, tests_depth_early }
    }

    /// A built-in output, if the code names it.
    pub fn used_output(&self, built_in: BuiltIn) -> Option<&Connection<'a>> {
        self.outputs.iter().find(|output| output.built_in == Some(built_in) && output.port.is_used)
    }
}

impl Connection<'_> {
    pub fn is_shared(&self) -> bool {
        matches!(self.port.home, Home::Object(_))
    }

    /// Where a scalar is kept, unless invocations share it.
    pub fn register(&self, machine: &Machine<'_>, scalar: usize) -> Option<Register> {
        let Home::Variable(number) = self.port.home else { return None };
        Some(register_of(machine, number, scalar))
    }

    #[inline]
    pub fn get(&self, machine: &Machine<'_>, warp: &Warp, lane: usize, scalar: usize) -> Value {
        match self.port.home {
            _ if scalar >= self.port.domains.len() => Value::unset(self.port.site),
            Home::Variable(number) => *warp.get(register_of(machine, number, scalar), lane),
            Home::Object(number) => machine.memory.objects[number].held((scalar as u32, 1)),
        }
    }

    #[inline(always)]
    pub fn set(
        &self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        lane: usize,
        scalar: usize,
        value: Value,
    ) {
        match self.port.home {
            Home::Variable(number) => warp.set(register_of(machine, number, scalar), lane, value),
            Home::Object(number) => {
                machine.memory.objects[number].set(scalar as u32, 1, value, warp.ids[lane])
            }
        }
    }

    /// An output as it leaves the stage.
    #[inline]
    pub fn given(
        &self,
        machine: &Machine<'_>,
        (warp, lane): (&Warp, usize),
        scalar: usize,
        is_required: bool,
    ) -> Value {
        let mut value = self.get(machine, warp, lane, scalar);
        if !is_required
            && (value.is_unset() || self.is_left_unset(machine.setting, (warp, lane), &value))
        {
            value = Value::because(0, Reason::UnreadOutput, self.port.site);
        } else if value.is_unset() {
            value = Value::because(0, Reason::UnwrittenOutput, self.port.site);
        }
        let fate = &warp.fates[lane];
        if fate.is_exact() { value.leaving(warp.ids[lane]) } else { fate.spread(value.bits) }
    }

    /// Whether a value was only carried to an output that the source never sets. Compilers copy
    /// varyings from variables of their own. They set part of a colour by loading the whole, or build
    /// it in a vector of which they set a part.
    fn is_left_unset(
        &self,
        setting: &Setting<'_>,
        (warp, lane): (&Warp, usize),
        value: &Value,
    ) -> bool {
        if !value.is_copy_of_unset() {
            return false;
        }
        let is_colour = matches!(setting.work.launch, Launch::Fragment { .. });
        if !is_colour
            || value.cause().reason() == Reason::UndefinedValue
            || value.origin() == Some(self.port.site)
        {
            return true;
        }
        let origin =
            setting.program.variables.iter().find(|variable| Some(variable.site) == value.origin());
        origin.is_some_and(|it| {
            it.registers.clone().any(|register| warp.get(register, lane).form() < Form::Unset)
        })
    }

    /// Fills an input from its table. `rows` gives the row of each element of an array of vertices.
    pub fn fill(
        &self,
        machine: &mut Machine<'_>,
        warp: &mut Warp,
        lane: usize,
        rows: impl Fn(Rate, usize) -> Option<usize>,
    ) {
        let Some(wire) = self.wire.filter(|wire| !wire.cells.is_empty()) else { return };
        for (scalar, &domain) in self.port.domains.iter().enumerate() {
            let (element, cell) =
                (scalar / wire.cells.len(), wire.cells[scalar % wire.cells.len()]);
            let value = match rows(wire.rate, element) {
                Some(row) => Value::exact(read(machine, cell, row, domain)),
                None => Value::unset(self.port.site),
            };
            self.set(machine, warp, lane, scalar, value);
        }
    }

    /// Copies an output, or one element of an array of vertices or primitives, to a row. `is_used` is
    /// false if that belongs to a primitive which is discarded.
    pub fn emit(
        &self,
        machine: &mut Machine<'_>,
        (warp, lane): (&Warp, usize),
        element: usize,
        row: usize,
        is_used: bool,
    ) {
        let cells = self.wire.map_or(&[][..], |wire| &wire.cells);
        for ((cell, &is_required), scalar) in
            cells.iter().zip(&self.required).zip(element * cells.len()..)
        {
            if let Some(cell) = cell {
                let writer = match self.port.home {
                    Home::Object(object) => machine.memory.objects[object].writer(scalar as u32),
                    Home::Variable(_) => None,
                };
                write(
                    machine,
                    *cell,
                    row,
                    self.given(machine, (warp, lane), scalar, is_required && is_used),
                    writer.unwrap_or(warp.ids[lane]),
                );
            }
        }
    }

    /// For a row that may or may not have been emitted.
    pub fn doubt(&self, machine: &mut Machine<'_>, row: usize, doubt: Value) {
        for &cell in self.wire.iter().flat_map(|wire| &wire.cells).flatten() {
            weaken(machine, cell, row, doubt);
        }
    }
}

#[inline]
fn register_of(machine: &Machine<'_>, variable: usize, scalar: usize) -> Register {
    machine.setting.program.variables[variable].registers.start + scalar as u32
}

pub fn weaken(machine: &mut Machine<'_>, cell: Cell, row: usize, doubt: Value) {
    let own =
        machine.memory.objects[cell.resource].get((cell.bit(row) / 8) as u32, cell.scalar.bits / 8);
    write(machine, cell, row, doubt.spread(own.bits), doubt.invocation());
}

pub fn read(machine: &Machine<'_>, cell: Option<Cell>, row: usize, domain: Domain) -> u64 {
    let bits = cell.map_or(0, |cell| {
        machine.memory.objects[cell.resource]
            .initial((cell.bit(row) / 8) as u32, cell.scalar.bits / 8)
            .bits
    });
    if domain == Domain::BOOLEAN { (bits != 0).into() } else { bits }
}

pub fn write(
    machine: &mut Machine<'_>,
    cell: Cell,
    row: usize,
    value: Value,
    invocation: [u32; 3],
) {
    let (object, offset, size) =
        (&mut machine.memory.objects[cell.resource], cell.bit(row) / 8, cell.scalar.bits / 8);
    if offset + u64::from(size) <= object.size.into() {
        object.set(offset as u32, size, value, invocation);
    }
}

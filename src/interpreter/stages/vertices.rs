//! The stages whose invocations each work alone on vertices: vertex, tessellation evaluation and
//! geometry.

use super::built_ins::{self, words};
use super::ports::{self, Ports};
use crate::interpreter::machine::{Halt, Machine, Reach, WARP_SIZE, Warp, lanes};
use crate::interpreter::program::{Event, Op};
use crate::interpreter::value::{Reason, Value};
use crate::ir::spirv::BuiltIn;
use crate::workload::{Launch, Rate};

/// What a lane of a geometry shader has emitted.
#[derive(Clone, Copy, Default)]
struct Strips {
    vertices: usize,
    /// A bit for each stream that has a strip under way.
    open: u64,
}

/// How many invocations an instance, a patch or a primitive has, and how many input vertices.
fn counts_per_primitive(launch: Launch) -> (u32, u32) {
    match launch {
        Launch::TessellationEvaluation { points: each, input_vertices, .. }
        | Launch::Geometry { invocations: each, input_vertices, .. } => (each, input_vertices),
        Launch::Vertex { vertices, .. } => (vertices, 0),
        _ => (1, 0),
    }
}

/// The warp that runs an invocation.
pub fn warp_of(launch: Launch, [inner, outer, _]: [u32; 3]) -> u64 {
    let (each, _) = counts_per_primitive(launch);
    (u64::from(outer) * u64::from(each) + u64::from(inner)) / WARP_SIZE as u64
}

pub fn run(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    warp: &mut Warp,
    number: u64,
) -> Result<(), Halt> {
    let (launch, first) = (machine.setting.work.launch, number as usize * WARP_SIZE);
    let (each, input_vertices) = counts_per_primitive(launch);
    warp.start((launch.invocations() as usize - first).min(WARP_SIZE), first as u32, None);
    for lane in lanes(warp.launched) {
        let row = first + lane;
        let (outer, inner) = (row as u32 / each, row as u32 % each);
        warp.ids[lane] = [inner, outer, 0];
        built_ins::fill(ports, machine, (warp, lane), 1, |built_in, _| match built_in {
            BuiltIn::VertexIndex | BuiltIn::InvocationId => words(&[inner]),
            BuiltIn::InstanceIndex | BuiltIn::BaseInstance | BuiltIn::PrimitiveId => {
                words(&[outer])
            }
            BuiltIn::PatchVertices => words(&[input_vertices]),
            _ => None,
        });
        let (outer, input_vertices) = (outer as usize, input_vertices as usize);
        for input in &ports.inputs {
            input.fill(machine, warp, lane, |rate, vertex| match rate {
                Rate::PerVertex => {
                    (vertex < input_vertices).then_some(outer * input_vertices + vertex)
                }
                Rate::PerPatch => Some(outer),
                _ => Some(row),
            });
        }
    }
    let Launch::Geometry { max_vertices, .. } = launch else {
        while machine.run(warp)?.is_some() {}
        for lane in lanes(warp.launched) {
            for output in &ports.outputs {
                output.emit(machine, (warp, lane), 0, first + lane, true);
            }
        }
        return Ok(());
    };
    let (most, mut strips) = (max_vertices as usize, [Strips::default(); WARP_SIZE]);
    while let Some((event, op)) = machine.run(warp)? {
        for lane in lanes(warp.active) {
            let stream = op.operands.first().map_or(0, |&it| warp.get(it, lane).bits % 64);
            match event {
                Event::EmitVertex => emit(
                    ports,
                    machine,
                    (warp, lane),
                    op,
                    &mut strips[lane],
                    (first + lane) * most,
                    most,
                ),
                _ => strips[lane].open &= !(1 << stream),
            }
        }
    }
    for (lane, fate) in
        lanes(warp.launched).map(|lane| (lane, warp.fates[lane])).filter(|it| !it.1.is_exact())
    {
        for row in (first + lane) * most..(first + lane + 1) * most {
            for output in &ports.outputs {
                output.doubt(machine, row, fate);
            }
            if let Some(cell) = ports.wiring.emitted {
                ports::weaken(machine, cell, row, fate);
            }
        }
    }
    Ok(())
}

fn emit(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    (warp, lane): (&mut Warp, usize),
    op: &Op,
    strips: &mut Strips,
    first_row: usize,
    most: usize,
) {
    if strips.vertices == most {
        let undefined = Value::because(0, Reason::TooManyOutputs, op.site);
        machine.report(warp, lane, undefined, Reach::Output);
        return machine.doubt_everything(warp, lane, undefined);
    }
    let (row, stream) = (first_row + strips.vertices, warp.get(op.operands[0], lane).bits % 64);
    for output in &ports.outputs {
        if u64::from(output.stream) == stream {
            output.emit(machine, (warp, lane), 0, row, true);
        }
        for scalar in 0..output.port.domains.len() {
            output.set(machine, warp, lane, scalar, Value::unset(output.port.site));
        }
    }
    if let Some(cell) = ports.wiring.emitted {
        ports::write(
            machine,
            cell,
            row,
            Value::exact(1 + (strips.open >> stream & 1) + 256 * stream),
            warp.ids[lane],
        );
    }
    strips.vertices += 1;
    strips.open |= 1 << stream;
}

//! A vertex shader's attributes, and the buffer through which a script sees its outputs.

use super::expectations::{self, Expected, omission_at};
use super::resources::{FLOAT, data};
use crate::interpreter::Interpretation;
use crate::ir::spirv::{ExecutionMode, ExecutionModel, Op};
use crate::ir::{Module, idle_shader};
use crate::workload::{Attribute, Item, Kind, Reader, Role, Scalar, Tolerance, Work};

/// The declaration and the pipeline's line for each attribute of one instance.
pub fn attributes(
    work: &Work,
    items: &[Item],
    instance: u32,
    vertices: u32,
) -> Result<Vec<[String; 2]>, String> {
    let mut all = Vec::new();
    for (resource, item) in work.resources.iter().zip(items) {
        if !matches!(resource.role, Role::Input(_)) {
            continue;
        }
        let Some(port) = resource.port else {
            continue;
        };
        let Attribute::Location { location, component: 0 } = port.attribute else {
            return Err("its attributes each take a whole location".to_owned());
        };
        let kind = match port.scalar.kind {
            Kind::Unsigned => "UINT",
            Kind::Signed => "SINT",
            _ => "SFLOAT",
        };
        let channels =
            "RGBA".chars().take(port.width as usize).map(|it| format!("{it}{}", port.scalar.bits));
        let format = format!("{}_{kind}", String::from_iter(channels));
        let (name, size) =
            (format!("attribute{instance}_{location}"), port.row_bytes() * vertices as usize);
        let rows = item.bytes.chunks(size).nth(instance as usize).unwrap_or_default();
        // As single scalars, since Amber would pad a vector of three.
        let scalar = format!("R{}_{kind}", port.scalar.bits);
        all.push([
            format!("BUFFER {name} DATA_TYPE {scalar} {}", data(port.scalar, rows)?),
            format!(
                "VERTEX_DATA {name} LOCATION {location} FORMAT {format} STRIDE {}",
                port.row_bytes()
            ),
        ]);
    }
    Ok(all)
}

/// The declaration of the reader's buffer for one instance, and what it must come to hold.
pub fn outputs(
    name: &str,
    reader: &Reader,
    rows: std::ops::Range<usize>,
    interpretation: &Interpretation,
    tolerance: Tolerance,
) -> (String, Vec<String>) {
    let (mut all, words) = (Vec::new(), rows.len() * reader.row_bytes() / 4);
    let mut omissions = Vec::new();
    for (position, row) in rows.enumerate() {
        let mut byte = (position * reader.row_bytes()) as u64;
        for cell in reader.cells() {
            let bytes =
                if cell.scalar.bits >= 32 { interpretation.bytes(cell.resource) } else { None };
            if cell.scalar.bits < 32 {
                omissions.push(omission_at(name, byte));
            }
            all.extend(bytes.map(|bytes| Expected {
                byte,
                scalar: cell.scalar,
                raw: cell.scalar.load(&bytes, cell.bit(row)),
                allowed: interpretation.allowed(cell.resource, cell.bit(row), cell.scalar),
            }));
            byte += u64::from(cell.scalar.bits.max(32) / 8);
        }
    }
    let (element, type_name) = if reader.cells().iter().all(|it| it.scalar == FLOAT) {
        (FLOAT, "float")
    } else {
        (Scalar::WORD, "uint32")
    };
    let declaration = format!("BUFFER {name} DATA_TYPE {type_name} SIZE {words} FILL 0");
    (declaration, [expectations::lines(name, element, &all, &[], tolerance), omissions].concat())
}

/// Amber wants a fragment shader in every graphics pipeline.
pub fn idle_fragment_shader() -> Option<Module> {
    idle_shader(ExecutionModel::Fragment, &[ExecutionMode::OriginUpperLeft as u32], Op::Kill).ok()
}

//! A draw's vertex attributes, and from the vertex shader's results a fragment shader's inputs.

use std::num::NonZeroU32;
use std::time::Duration;

use ash::vk::{IndexType, PrimitiveTopology as Topology};

use super::draft::Draft;
use crate::app::protocol::CommandKind;
use crate::app::texels::Layout;
use crate::host::process::Cancel;
use crate::ir::spirv::BuiltIn;
use crate::run::{Device, Limits, Runner};
use crate::workload::{Attribute, BindingSettings, Port, Role};

/// A run has a row for each vertex of each instance, counting both from 0.
const MOST_ROWS: u64 = 1 << 20;
/// Of a draw's instances, these come first.
const MOST_INSTANCES: u32 = 16;
const TIMEOUT: Duration = Duration::from_secs(60);

struct Drawn {
    /// In the order of drawing. `None` restarts a strip.
    vertices: Vec<Option<u32>>,
    first_instance: u32,
    /// One more than the last of each.
    vertex_end: u32,
    instance_end: u32,
}

fn drawn(draft: &Draft) -> Result<Drawn, String> {
    let ([count, instances, first, fourth, fifth], capture) = (draft.parameters()?, draft.capture);
    let (vertices, first_instance): (Vec<_>, _) = match capture.indices {
        _ if capture.command.kind == CommandKind::Draw => (
            (first..first.saturating_add(count)).take(MOST_ROWS as usize).map(Some).collect(),
            fourth,
        ),
        None => return Err("no index buffer is bound".to_owned()),
        Some(range) => {
            let size = match IndexType::from_raw(capture.index_type as i32) {
                IndexType::UINT16 => 2,
                IndexType::UINT32 => 4,
                _ => 1,
            };
            let vertex = |bytes: &[u8]| {
                let index = bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
                bytes.iter().any(|&byte| byte != 0xff).then(|| index.wrapping_add(fourth))
            };
            let indices = draft.copy_of(range)?.before.chunks_exact(size);
            (indices.skip(first as usize).take(count as usize).map(vertex).collect(), fifth)
        }
    };
    let last =
        vertices.iter().flatten().max().filter(|_| instances > 0).ok_or("the draw is empty")?;
    let (vertex_end, instance_end) =
        (last.saturating_add(1), first_instance.saturating_add(instances.min(MOST_INSTANCES)));
    if u64::from(vertex_end) * u64::from(instance_end) > MOST_ROWS {
        return Err(format!("the draw reaches past {MOST_ROWS} vertices"));
    }
    Ok(Drawn { vertices, first_instance, vertex_end, instance_end })
}

/// Fills each input at a location from `value`, which takes a location, a component and a row.
fn add_inputs(
    draft: &mut Draft,
    rows: u64,
    value: impl Fn(u32, u32, u64) -> Result<f64, String>,
) -> Result<(), String> {
    let inputs = draft.inputs()?;
    let resources = inputs.work().resources.iter().zip(&inputs.items);
    let ports = Vec::from_iter(resources.filter_map(|(resource, item)| match item.role {
        Role::Input(Attribute::Location { location, .. }) => Some((location, resource.port?, item)),
        _ => None,
    }));
    for &(location, port, item) in &ports {
        let mut bytes = vec![0; item.bytes.len()];
        let filled = (0..rows * u64::from(port.width)).try_for_each(|at| {
            let (row, index) = (at / u64::from(port.width), (at % u64::from(port.width)) as u32);
            if let (Attribute::Location { location, component }, _) = port.address(index) {
                let raw = port.scalar.nearest(value(location, component, row)?);
                port.scalar.store(&mut bytes, at * u64::from(port.scalar.bits), raw);
            }
            Ok::<_, String>(())
        });
        let is_shared = ports.iter().filter(|(other, ..)| *other == location).count() > 1;
        let entry = BindingSettings {
            name: is_shared.then(|| item.name.clone()),
            ..Draft::entry(item.role)
        };
        match filled {
            _ if port.scalar.bits > 32 => draft.omit(item.role, "it has 64-bit components"),
            Ok(()) => draft.add(item.role, entry, [&bytes, &[]])?,
            Err(reason) => draft.omit(item.role, reason),
        }
    }
    Ok(())
}

/// Every vertex up to the last that is drawn gets a row, so `VertexIndex` is as it was.
pub fn add_attributes(draft: &mut Draft) -> Result<(), String> {
    let Drawn { first_instance, vertex_end, instance_end, .. } = drawn(draft)?;
    (draft.run.vertices, draft.run.instances) =
        (NonZeroU32::new(vertex_end), NonZeroU32::new(instance_end));
    let sources = Vec::from_iter(draft.capture.attributes.iter().map(|attribute| {
        (
            attribute,
            Layout::of(attribute.format).and_then(|it| Ok((it, draft.copy_of(attribute.range)?))),
        )
    }));
    let vertices = u64::from(vertex_end);
    add_inputs(draft, vertices * u64::from(instance_end), |location, component, row| {
        let (attribute, source) = sources
            .iter()
            .find(|(it, _)| it.location == location)
            .ok_or("no buffer is bound for it")?;
        let (layout, copy) = attribute.omission.as_ref().map_or(source.as_ref(), Err)?;
        let (instance, first) = (row / vertices, u64::from(first_instance));
        let index = match (attribute.divisor, instance.checked_sub(first)) {
            (None, _) => row % vertices,
            (Some(divisor), Some(since)) => first + since.checked_div(divisor.into()).unwrap_or(0),
            (Some(_), None) => instance,
        };
        Ok(layout.read(&copy.before, (index * attribute.stride) as usize)[component as usize % 4])
    })
}

/// A run shades one triangle. It gets the corners of the draw's largest one that is in view.
pub fn add_triangle(draft: &mut Draft, vertex: &Draft) -> Result<(), String> {
    if let Some(omission) = vertex.omissions.first() {
        return Err(omission.clone());
    }
    let limits = Limits { timeout: TIMEOUT, cancel: &Cancel::default() };
    let runner = Runner::new(&vertex.module, &vertex.run, 0).map_err(|error| error.to_string())?;
    let run =
        runner.run(&vertex.module, &Device::interpreter(), limits).map_err(|it| it.to_string())?;
    let resources = &runner.inputs().work().resources;
    let outputs = Vec::from_iter(
        run.outputs()
            .outputs
            .iter()
            .filter_map(|output| Some((resources[output.resource].port?, &output.item.bytes))),
    );
    let Drawn { vertices, first_instance, vertex_end, .. } = drawn(draft)?;
    let output = |address: (Attribute, u32), vertex: u32| {
        let row = u64::from(first_instance) * u64::from(vertex_end) + u64::from(vertex);
        outputs.iter().find_map(|&(port @ Port { scalar, width, .. }, bytes)| {
            let index = (0..width).find(|&index| port.address(index) == address)?;
            let bit = (row * u64::from(width) + u64::from(index)) * u64::from(scalar.bits);
            Some(scalar.to_float(scalar.load(bytes, bit)))
        })
    };
    let on_screen = |vertex| {
        let position = Attribute::BuiltIn { built_in: BuiltIn::Position as u32 };
        let [x, y, w] = [0, 1, 3].map(|index| output((position, index), vertex).unwrap_or(0.0));
        [x, y].map(|it| if w > 0.0 && it.is_finite() { (it / w).clamp(-1.0, 1.0) } else { 0.0 })
    };
    let area = |corners: &[u32; 3]| {
        let [[ax, ay], [bx, by], [cx, cy]] = corners.map(on_screen);
        ((bx - ax) * (cy - ay) - (cx - ax) * (by - ay)).abs()
    };
    let all = primitives(Topology::from_raw(draft.capture.topology as i32), &vertices);
    let sized = all.into_iter().map(|corners| (area(&corners), corners));
    let (_, corners) =
        sized.max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("the draw has no whole primitive")?;
    add_inputs(draft, 3, |location, component, row| {
        let address = (Attribute::Location { location, component }, 0);
        Ok(output(address, corners[row as usize]).unwrap_or(0.0))
    })
}

/// Each starts with its provoking vertex. A line or a point repeats its last.
fn primitives(topology: Topology, vertices: &[Option<u32>]) -> Vec<[u32; 3]> {
    let of_strip = |strip: &[Option<u32>]| -> Vec<[u32; 3]> {
        let strip = Vec::from_iter(strip.iter().flatten().copied());
        match topology {
            Topology::TRIANGLE_LIST => strip.as_chunks().0.to_vec(),
            Topology::TRIANGLE_STRIP => strip.windows(3).map(|it| [it[0], it[1], it[2]]).collect(),
            Topology::TRIANGLE_FAN => {
                strip.windows(2).skip(1).map(|it| [it[0], it[1], strip[0]]).collect()
            }
            Topology::LINE_LIST => strip.chunks_exact(2).map(|it| [it[0], it[1], it[1]]).collect(),
            Topology::LINE_STRIP => strip.windows(2).map(|it| [it[0], it[1], it[1]]).collect(),
            _ => strip.iter().map(|&it| [it; 3]).collect(),
        }
    };
    vertices.split(Option::is_none).flat_map(of_strip).collect()
}

//! Makes up the inputs of a stage.

use super::made_up::Dice;
use crate::ir::Globals;
use crate::ir::spirv::{BuiltIn, Decoration};
use crate::workload::data::{Port, Role, Scalar};
use crate::workload::reflect::{Stage, Varying};

/// For each piece of a fragment shader's input, its values at the triangle's three corners. These
/// lie at the target's top left, and twice its width to the right and twice its height below.
pub fn corners(globals: &Globals, input: &Varying, seed: u64) -> Vec<Vec<u8>> {
    let place = [Decoration::Location, Decoration::Component];
    let place = place.map(|decoration| globals.decoration(input.variable.id, decoration));
    let mut dice = Dice::new(seed, &format!("{place:?}"));
    let scalars: u32 = input.pieces.iter().map(|piece| piece.port.width).sum();
    // Three floats are often a position. Near the origin, it faces made-up eyes and lights.
    let scale = if scalars == 3 { 0.25 } else { 1.0 };
    let mut numbers = 0u64..;
    let tables = input.pieces.iter().map(|piece| {
        let Port { scalar, width, .. } = piece.port;
        let mut bytes = vec![0; piece.port.row_bytes() * 3];
        for (column, number) in (0..width).zip(&mut numbers) {
            // Integers are mostly indices, into arrays that may be short.
            let values = if scalar.is_integer() {
                [f32::from(seed % 2 == number % 2); 3]
            } else {
                slope(&mut dice, number, scale)
            };
            for (row, value) in (0..).zip(values) {
                put(&mut bytes, scalar, u64::from(row * width + column), value.into());
            }
        }
        bytes
    });
    tables.collect()
}

fn slope(dice: &mut Dice, number: u64, scale: f64) -> [f32; 3] {
    let (steep, slight) = (dice.between(0.8, 0.9), dice.between(0.0, 0.05));
    let base = dice.between(0.02, 0.05);
    let plane = match number % 4 {
        0 => [base, steep, slight],
        1 => [base, slight, steep],
        2 => [1.0 - base, -steep / 2.0, -steep / 3.0],
        _ => [1.0 - base, slight - 0.2, slight - 0.1],
    };
    let [base, across, down] = plane.map(|it| (it * scale) as f32);
    [base, base + 2.0 * across, base + 2.0 * down]
}

/// The table of an input of any other stage.
pub fn table(stage: Stage, port: Port, rows: u64, seed: u64) -> Vec<u8> {
    let Port { attribute, scalar, width, .. } = port;
    let mut dice = Dice::for_item(seed, Role::Input(attribute));
    let mut bytes = dice.attribute(&port.shape(rows), rows as usize * port.row_bytes());
    let is_level = attribute.is(BuiltIn::TessLevelOuter) || attribute.is(BuiltIn::TessLevelInner);
    for row in 0..rows {
        let mut set = |column: u32, value| {
            if column < width {
                put(&mut bytes, scalar, row * u64::from(width) + u64::from(column), value);
            }
        };
        if attribute.is(BuiltIn::Position) {
            set(3, 1.0);
        } else if is_level {
            (0..width).for_each(|column| set(column, dice.between(1.0, 9.0).floor()));
        } else if attribute.is(BuiltIn::TessCoord) {
            let has_triangles = stage == Stage::TessellationEvaluation { has_triangles: true };
            // Sixteenths, so that a triangle's three add up to exactly 1.
            let u = dice.between(0.0, 17.0).floor();
            let v = dice.between(0.0, if has_triangles { 17.0 - u } else { 17.0 }).floor();
            let w = if has_triangles { 16.0 - u - v } else { 0.0 };
            (0..).zip([u, v, w]).for_each(|(column, value)| set(column, value / 16.0));
        }
    }
    bytes
}

fn put(bytes: &mut [u8], scalar: Scalar, index: u64, value: f64) {
    scalar.store(bytes, index * u64::from(scalar.bits), scalar.nearest(value));
}

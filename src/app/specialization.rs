//! The values that a pipeline gives a shader's specialisation constants.

use std::collections::BTreeMap;

use super::protocol::Constant;
use crate::ir::Module;
use crate::ir::spirv::Op;
use crate::session::Step;
use crate::workload::{Key, Kind, Number, RunSettings, scalar_type, spec_id, specialize};

/// Whether a step fixes the constants at their defaults, which must then be the real values.
pub fn needs_constants(steps: &[Step]) -> bool {
    steps.iter().filter_map(Step::as_opt_pass).any(|pass| pass.name() == "freeze-spec-const")
}

/// As a `run:` section has them. Vulkan ignores a value for which the module has no constant.
pub fn numbers(module: &Module, constants: &[Constant]) -> BTreeMap<Key, Number> {
    let globals = &module.globals;
    let numbers = globals.instructions().iter().filter_map(|instruction| {
        let id = spec_id(globals, instruction)?;
        let bytes = &constants.iter().find(|constant| constant.id == id)?.bytes;
        let raw = bytes.iter().rfold(0_u64, |raw, &byte| raw << 8 | u64::from(byte));
        let number = match scalar_type(globals, instruction.result_type()?) {
            _ if globals.op_of(instruction.result_type()?) == Op::TypeBool => {
                Number::Bool(raw != 0)
            }
            Some(scalar) if scalar.kind == Kind::Signed => {
                Number::Signed(scalar.sign_extended(raw))
            }
            Some(scalar) if scalar.is_integer() => Number::Unsigned(raw),
            scalar => Number::Float(scalar?.to_float(raw)),
        };
        Some((Key::Index(id), number))
    });
    numbers.collect()
}

/// The module with the values as its defaults.
pub fn specialized(module: &Module, constants: &[Constant]) -> Option<Module> {
    let settings = RunSettings { spec_constants: numbers(module, constants), ..Default::default() };
    specialize(module, &settings).ok()
}

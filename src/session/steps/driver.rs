//! The step that gives the driver settings for a shader.

use super::arguments::Syntax;
use super::kind::{About, Effect, StepKind};
use crate::ir::DriverSettings;
use crate::passes::{Note, Outcome, PassError};
use crate::session::syntax::located::{Fault, Located};

pub const DRIVER: StepKind<DriverSettings> = StepKind {
    about: About {
        name: "driver",
        summary: "Set the subgroup size, stop optimising, or serialise",
        example: "driver: {subgroup-size: 32, optimization: false, serialize: true}",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax::new(
        |_, argument| read_driver_settings(argument),
        |settings| Some(format!("{{{settings}}}")),
        |settings| format!(" {settings}"),
    ),
    apply: |settings, input| {
        let module = settings.added_to(input.module).map_err(PassError::from)?;
        let note = format!("{settings}, which only spvsect's layer and runner apply");
        Ok(Outcome { module, notes: vec![Note::changed(note)] })
    },
};

pub fn read_driver_settings(argument: &Located) -> Result<DriverSettings, Fault> {
    let mut settings = DriverSettings::default();
    for (key, value) in argument.fields("`driver`", &DriverSettings::KEYS)? {
        match key {
            "optimization" => settings.optimization = Some(value.flag()?),
            "serialize" => settings.serialize = Some(value.flag()?),
            _ => {
                let expected = "a subgroup size: a power of two from 1 to 128";
                let size = value.parse(expected)?;
                if !DriverSettings::SUBGROUP_SIZES.contains(&size) {
                    return value.fault(format!("expected {expected}"));
                }
                settings.subgroup_size = Some(size);
            }
        }
    }
    if settings == DriverSettings::default() {
        return argument.fault("`driver` needs a setting, as in `driver: {optimization: false}`");
    }
    Ok(settings)
}

//! What is known of a shader's inputs when they come from an application.

use std::path::Path;

use super::overlay::{Remark, Tone};
use crate::bisect::{SHADER_FILE, SavedCheck, SavedInstruction};
use crate::check::{DeviceOutput, FindingKind, Occasion, Reproducer};
use crate::ir::{Id, Module, Site, SourceMap};
use crate::session::source;
use crate::trace::Invocation;

/// What a check found in an invocation.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FindingKind,
    pub is_decided: bool,
    id: Option<Id>,
    line: Option<u32>,
    pub expected: Option<String>,
    pub message: String,
}

#[derive(Clone)]
pub struct RealInputs {
    /// Such as `frame 5, pixel (181, 97)`.
    pub moment: String,
    /// The application's own, if the module only replays one invocation of it.
    pub shader: Option<Module>,
    /// As the module numbers them.
    pub invocation: Invocation,
    /// What the device gave out, beside what is allowed.
    pub outputs: Vec<Remark>,
    pub fault: Option<Fault>,
}

impl Fault {
    pub fn of(check: &SavedCheck) -> Self {
        let none = SavedInstruction::default();
        let SavedInstruction { id, line, expected, got } =
            check.instruction.as_ref().unwrap_or(&none);
        let mut message = if check.decided { String::new() } else { "probably here: ".to_owned() };
        message += &check.message;
        if let (FindingKind::WrongValue, Some(expected), Some(got)) = (check.kind, expected, got) {
            message += &format!(": expected {expected}, and the device gave {got}");
        }
        let (kind, is_decided, expected) = (check.kind, check.decided, expected.clone());
        Self { kind, is_decided, id: *id, line: *line, expected, message }
    }

    /// An instruction without an id, such as a store, is found by its line.
    pub fn site_in(&self, module: &Module) -> Option<Site> {
        let by_line = || {
            let (sources, line) = (SourceMap::of(module), self.line?);
            (0..).zip(&module.functions).find_map(|(function, code)| {
                let positions = sources.positions(code);
                let index = positions.iter().position(|it| it.is_some_and(|it| it.line == line))?;
                Some(Site { function: Some(function), index: index as u32 })
            })
        };
        let by_id = self.id.and_then(|id| module.site_of(id));
        by_id.filter(|site| site.function.is_some()).or_else(by_line)
    }
}

fn remarks_on(output: &DeviceOutput) -> [Remark; 2] {
    let tone = if output.is_allowed { Tone::Plain } else { Tone::Bad };
    [
        tone.labels(&output.name, format!("the device gave {}", output.got)),
        Tone::Quiet.labels("", format!("allowed {}", output.allowed)),
    ]
}

impl RealInputs {
    pub fn new(reproducer: &Reproducer, occasion: &Occasion, invocation: [u32; 3]) -> Self {
        let replayed = reproducer.replayed.as_ref();
        Self {
            moment: format!("frame {}, {}", occasion.frame, occasion.name_of(invocation)),
            shader: replayed.map(|it| it.shader.clone()),
            invocation: if replayed.is_some() {
                Invocation::default()
            } else {
                Invocation(invocation)
            },
            outputs: replayed.iter().flat_map(|it| &it.outputs).flat_map(remarks_on).collect(),
            fault: None,
        }
    }

    /// `None` for a folder that no check wrote.
    pub fn saved_in(folder: &Path) -> anyhow::Result<Option<Self>> {
        let Some(check) = SavedCheck::load(folder)? else { return Ok(None) };
        let file = folder.join(SHADER_FILE);
        let shader = file.exists().then(|| source::open(&file, &[])).transpose()?;
        let invocation = Invocation(check.invocation);
        Ok(Some(Self {
            moment: format!("frame {}, at {invocation}", check.frame),
            invocation: if shader.is_some() { Invocation::default() } else { invocation },
            shader,
            outputs: Vec::new(),
            fault: Some(Fault::of(&check)),
        }))
    }
}

//! The state of the screen for one shader.

use super::provenance::Provenance;
use super::{Engine, FunctionList, Progress, Viewer};
use crate::ir::{Id, IdSet, Module, ShaderHash};
use crate::session::{History, Selector, Slot, Step};
use crate::tui::cursor::Cursor;
use crate::tui::input_place::InputPlace;
use crate::tui::jobs::Jobs;
use crate::tui::keys::Pane;
use crate::tui::overlay::{Choice, Remark};
use crate::tui::real_inputs::RealInputs;
use crate::workload::{BindingSettings, RunSettings};
use ratatui::layout::Rect;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) enum WantedFunction {
    Typed(Selector),
    /// Reducing may have inlined it away.
    Culprit(Selector),
}

/// An edit that had to look at a module first.
pub enum Edit {
    Insert(Step),
    Split {
        at: usize,
        parts: Vec<Step>,
    },
    /// A step for the module after `count` steps, which may be earlier than the one that is shown.
    Prepare {
        step: Step,
        count: usize,
        has_moved: bool,
    },
    Refused(String),
    Offer(&'static str, Vec<Choice>),
    Inputs(Arc<Engine>),
}

/// What a bisect still suspects or, once it has ended, blames. It holds until the steps change.
#[derive(Default)]
pub struct Suspects {
    pub is_final: bool,
    /// Places of the history's cursor, rising.
    pub steps: Option<Vec<usize>>,
    /// Ids of the module that the pipeline starts from.
    pub functions: Option<IdSet>,
}

/// The user's inputs while a reproducer is open, or the reproducer's once it has been undone.
pub struct ShelvedInputs {
    /// The user's, and the reproducer's.
    pub steps: [Vec<Slot>; 2],
    pub is_of_reproducer: bool,
    pub run: RunSettings,
    pub engine: Arc<Engine>,
}

pub struct ShaderScreen {
    pub path: PathBuf,
    /// As it was read, before an options file has set its specialisation constants.
    pub original: Module,
    /// It would be a third of a large shader's first frame, so that does not wait for it.
    pub hash: Option<ShaderHash>,
    pub(super) hashing: Jobs<ShaderHash>,
    /// Whether the options file has put another module in its place.
    pub is_substituted: bool,
    pub real: Option<RealInputs>,
    pub provenance: Provenance,
    /// Whether the search for the first wrong value began on opening, and no key has come since.
    pub(super) is_seeking_unasked: bool,
    pub history: History,
    pub progress: Progress,
    pub functions: FunctionList,
    pub viewer: Viewer,
    pub focus: Pane,
    pub is_zoomed: bool,
    /// The places of the history's cursor that the step list shows.
    pub step_rows: Vec<usize>,
    pub step_cursor: Cursor,
    pub hides_unchanged: bool,
    /// Exports that a `finalize-linkage` yet to be picked will keep.
    pub kept: Vec<Selector>,
    /// What there was to say on loading. It is shown with the input.
    pub opening_remarks: Vec<Remark>,
    /// Where each pane was last drawn.
    pub panes: [(Pane, Rect); 3],
    pub suspects: Option<Suspects>,
    /// The steps that the last bisect's verdict is about.
    pub(super) judged: Option<Vec<Slot>>,
    /// To be selected as soon as the selected step can be shown.
    pub(super) wanted_function: Option<WantedFunction>,
    pub(super) wanted_instruction: Option<Id>,
    /// The input that a prompt is asking about.
    pub changing: Option<InputPlace>,
    /// What the options file has yet to take over.
    pub new_bindings: Option<Vec<BindingSettings>>,
    pub(super) shelved: Option<ShelvedInputs>,
    pub(super) is_chain_stale: bool,
    pub(super) edits: Jobs<Edit>,
}

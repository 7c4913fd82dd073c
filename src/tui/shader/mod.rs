//! The screen for one shader: functions, steps and code.
//!
//! `ShaderScreen` has two main parts. `StepList` owns the history of steps, and starts the jobs
//! that compute each step's module, diff and validity. The result for the selected step is a
//! `Scene`. `Panes` owns the function list and the `Viewer`, which show that scene.
//!
//! `FunctionSteps` and `CodeSteps` turn a key into a step, and `Debugger` moves through a recorded
//! run. They borrow the two parts, and each may change only one of them.
//!
//! Nothing here waits for a job, and nothing here draws. Until a new scene comes, the old one stays.

mod chain;
mod code_steps;
mod debugging;
mod engine;
mod folds;
mod function_steps;
mod functions;
mod inputs;
mod jumps;
mod page;
mod panes;
mod progress;
mod provenance;
mod remarks;
mod reproducer;
mod scene;
mod screen;
mod search;
mod source_pane;
mod source_view;
mod status;
mod step_list;
mod traces;
mod trial;
mod values;
mod viewer;

pub use engine::{Effect, StepOutput};
pub use functions::{FunctionRow, Order};
pub use inputs::loaded_location;
pub use page::{Page, PageLine};
pub use scene::{Mark, Scene, Spot};
pub use screen::ShaderScreen;
pub use status::Status;
pub use traces::Problem;
pub use trial::has_ids_on_trial;
pub use values::Beside;
pub use viewer::{Mode, Viewer, links};

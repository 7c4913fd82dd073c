//! The footer, which offers what applies to the selection. The list of actions has the rest.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::parts::{put, put_right, span};
use super::theme;
use crate::diff::Entry;
use crate::ir::spirv::{ExecutionModel, Op};
use crate::tui::app::App;
use crate::tui::application::{Application, ApplicationPane};
use crate::tui::cursor::Motion;
use crate::tui::keys::{self, Action, Pane};
use crate::tui::shader::{Mode, PageLine, ShaderScreen, loaded_location};

/// Even a wide screen offers no more.
const MOST_HINTS: usize = 10;
/// From this width on, there is room to mention the help too.
const WIDE: u16 = 110;

/// Each action, if it applies.
fn those(offers: &[(Action, bool)]) -> Vec<Action> {
    offers.iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn in_code(shader: &ShaderScreen, has_good: bool) -> Vec<Action> {
    use Action::*;
    let (viewer, scene) = (&shader.panes.viewer, shader.steps.progress.scene.as_deref());
    let spot = viewer.spot();
    let instruction = scene.zip(spot).and_then(|(scene, it)| scene.module_on(it.side).at(it.site));
    let is_any = |ops: &[Op]| instruction.is_some_and(|it| ops.contains(&it.op()));
    let globals = scene.zip(spot).map(|(scene, it)| &scene.module_on(it.side).globals);
    let kind =
        instruction.zip(globals).and_then(|(it, globals)| Some(globals.op_of(it.result_type()?)));
    let is_value = !is_any(&[Op::Function])
        && kind.is_some_and(|it| !matches!(it, Op::TypePointer | Op::TypeVoid))
        || viewer.is_source() && is_any(&[Op::Store, Op::ReturnValue]);
    let is_choice = is_any(&[Op::BranchConditional, Op::Switch, Op::SelectionMerge, Op::LoopMerge]);
    let line = viewer.page.as_ref().and_then(|page| page.lines.get(viewer.cursor.row));
    let is_fold = matches!(line, Some(PageLine::Folded(_) | PageLine::Diff(Entry::Fold(_))));
    let execution = spot.and_then(|it| viewer.values.execution(it));
    let rounds = execution.map_or(0, |(recording, moment)| recording.round(moment).1);
    let (has_values, is_listing) = (viewer.values.traces().is_some(), viewer.is_listing());
    let is_fragment = scene.is_some_and(|it| {
        it.module.globals.entry_points().iter().any(|it| it.is(ExecutionModel::Fragment))
    });
    let has_source = scene.is_some_and(|it| it.source().is_some());
    let is_replay = shader.steps.progress.engine.replayed.is_some();
    if viewer.is_source() {
        return those(&[
            (Values, !viewer.values.is_on),
            (FirstProblem, !viewer.values.is_at_problem(spot)),
            (Origin, execution.is_some()),
            (SourceOrIr, true),
            (Forward, has_values),
            (Back, viewer.has_trail()),
            (SetValue, is_value),
            (WorkAround, has_values),
            (Graft, has_good),
            (NextRound, rounds > 1),
            (ForceBranch, is_choice),
            (Nop, true),
            (Listing, scene.is_some_and(|it| it.diff.is_some())),
            (ChangeInput, loaded_location(&shader.panes).is_some()),
            (PickInvocation, viewer.values.is_on && !is_replay),
            (Search, true),
            (NextPane, true),
        ]);
    }
    those(&[
        (Open, is_fold),
        (Values, !viewer.values.is_on),
        (FirstProblem, !viewer.values.is_at_problem(spot)),
        (Graft, has_good),
        (NextHunk, !is_listing && !has_values),
        (Origin, execution.is_some()),
        (ChangeInput, loaded_location(&shader.panes).is_some()),
        (SetValue, is_value),
        (ForceBranch, is_choice),
        (EditFunction, true),
        (SourceOrIr, has_source),
        (Back, viewer.has_trail()),
        (NextRound, rounds > 1),
        (Forward, has_values),
        (PickInvocation, viewer.values.is_on && !is_replay),
        (Fold, is_listing && is_choice),
        (SourcePane, true),
        (Listing, scene.is_some_and(|it| it.diff.is_some())),
        (ShowValue, is_value && is_fragment),
        (Uses, instruction.is_some_and(|it| it.result().is_some())),
        (Open, is_listing && !is_fold),
        (Search, true),
        (NextPane, true),
    ])
}

/// Most useful first, since those at the end give way on a narrow screen.
fn suggestions(app: &App, shader: &ShaderScreen) -> Vec<Action> {
    use Action::*;
    let viewer = &shader.panes.viewer;
    let has_diff = shader.steps.progress.scene.as_ref().is_some_and(|it| it.diff.is_some());
    let is_step = shader.steps.history.cursor() > 0;
    if shader.panes.focus != Pane::Code && shader.panes.is_searching() {
        return vec![Escape, NextMatch, Open, InlineNext, InlineEvery, Values, Search];
    }
    let mut actions = those(&[
        (NextMatch, viewer.search.is_active()),
        (StripDebug, shader.steps.offers_to_strip()),
        (Step, shader.steps.history.pending().next().is_some()),
        (Save, app.screens.is_dirty()),
    ]);
    actions.extend(match shader.panes.focus {
        _ if viewer.mode == Mode::Output => those(&[
            (FirstProblem, true),
            (Run, true),
            (NextStep, true),
            (PreviousStep, is_step),
            (Bisect, true),
            (Total, is_step),
            (Zoom, true),
            (NextPane, true),
        ]),
        Pane::Functions => {
            let first = those(&[(FirstProblem, has_diff && !is_step), (Undo, is_step)]);
            [
                first,
                vec![Nop, InlineNext, Values],
                those(&[(SourceOrIr, viewer.is_source())]),
                vec![PickPass, Bisect, Run, WorkAround, Search, Open, Tree, NextPane],
            ]
            .concat()
        }
        Pane::Steps => those(&[
            (Step, true),
            (Run, true),
            (Bisect, true),
            (Switch, is_step),
            (FirstProblem, has_diff),
            (Remove, is_step),
            (HideUnchanged, true),
            (Total, is_step),
            (PickPass, true),
            (NextPane, true),
        ]),
        Pane::Code if !shader.shows_code() => vec![NextPane],
        Pane::Code => in_code(shader, app.screens.project.launch.good.is_some()),
    });
    let is_first = |&(at, action): &(usize, &Action)| !actions[..at].contains(action);
    actions.iter().enumerate().filter(is_first).map(|(_, &action)| action).collect()
}

fn for_application(application: &Application) -> Vec<Action> {
    use Action::*;
    let (is_held, focus) = (application.is_held(), application.focus);
    let mut actions = those(&[
        (Open, true),
        (Move(Motion::Rows(1)), focus == ApplicationPane::Picture),
        (FirstProblem, !application.findings.is_empty() && focus != ApplicationPane::Findings),
        (GoOn, is_held),
        (Hold, true),
        (PickInvocation, matches!(focus, ApplicationPane::Picture | ApplicationPane::Shaders)),
        (NextPane, application.panes().len() > 1),
    ]);
    if focus == ApplicationPane::Shaders {
        actions.extend([Search, Nop, WorkAround, Restart, Mark, Bisect, Save, PickPass]);
    }
    actions.extend(those(&[(Restart, focus != ApplicationPane::Shaders)]));
    actions
}

/// Some keys are better named by what they do just now.
fn hint(action: Action, app: &App) -> Option<(&'static str, &'static str)> {
    let (key, label) = keys::hint(action, app.scope())?;
    Some(match (action, &app.screens.shader, &app.screens.application) {
        (Action::SourceOrIr, Some(shader), _) if !shader.panes.viewer.is_source() => {
            (key, "source")
        }
        (Action::NextMatch, Some(shader), _) if shader.panes.is_searching() => ("n", "next match"),
        (Action::Escape, Some(shader), _) if shader.panes.is_searching() && app.hunt.is_none() => {
            (key, "end search")
        }
        (Action::Hold, None, Some(application)) if application.is_held() => (key, "next frame"),
        (Action::Open, None, Some(it)) if it.focus == ApplicationPane::Picture => {
            (key, "pick pixel")
        }
        (Action::Move(_), ..) => ("←↑↓→", "aim"),
        _ => (key, label),
    })
}

pub fn key_hints<'a>(hints: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Span<'static>> {
    let pair = |(key, label)| {
        [span(format!(" {key}"), theme::KEY), span(format!(" {label} "), theme::PLAIN)]
    };
    hints.into_iter().flat_map(pair).collect()
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    use Action::*;
    let mut actions = match (&app.screens.shader, &app.screens.application) {
        (Some(shader), _) => suggestions(app, shader),
        (None, Some(application)) => for_application(application),
        (None, None) => {
            vec![Open, Search, Mark, MarkAll, Nop, PickPass, Save, Bisect, Undo, Remove, Sort]
        }
    };
    if app.screens.shader.is_some() && app.screens.folder.is_some() && !actions.contains(&Escape) {
        actions.insert(0, Escape);
    }
    if let Some(hunt) = &app.hunt {
        actions = hunt.question.iter().flat_map(|_| [Good, Bad, Skip]).collect();
        actions.extend(hunt.question.iter().filter(|it| it.can_take_back).map(|_| TakeBack));
        actions.push(Escape);
    }
    let spans = |actions: &[Action]| key_hints(actions.iter().filter_map(|&it| hint(it, app)));
    let area = put_right(
        buffer,
        area,
        spans(&those(&[(Actions, true), (Help, area.width >= WIDE), (Quit, true)])),
    );
    while actions.len() > MOST_HINTS || Line::from(spans(&actions)).width() > area.width.into() {
        actions.pop();
    }
    put(buffer, area, spans(&actions));
}

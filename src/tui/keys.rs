//! Every key, named by its action. The help screen and the hint bar are made from this table.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Motion::{self, First, HalfPages, Last, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Left,
    Right,
    NextPane,
    PreviousPane,
    Focus(Pane),
    Open,
    Back,
    Escape,
    Search,
    Nop,
    NopZeroing,
    InlineNext,
    InlineEvery,
    Mark,
    MarkAll,
    Sort,
    Tree,
    PickPass,
    WorkAround,
    Step,
    StepAll,
    NextStep,
    PreviousStep,
    Switch,
    Remove,
    MoveDown,
    MoveUp,
    HideUnchanged,
    Undo,
    Redo,
    Listing,
    Total,
    SideBySide,
    Folds,
    Source,
    Zoom,
    NextHunk,
    PreviousHunk,
    NextMatch,
    PreviousMatch,
    DebugInstructions,
    Fold,
    Uses,
    SourcePane,
    SourceOrIr,
    Hold,
    GoOn,
    Values,
    PickInvocation,
    FirstProblem,
    Origin,
    Forward,
    Backward,
    NextRound,
    PreviousRound,
    ChangeInput,
    SetValue,
    ForceBranch,
    ReturnHere,
    ShowValue,
    Graft,
    EditFunction,
    StripDebug,
    Actions,
    Run,
    Bisect,
    ChooseJudge,
    Good,
    Bad,
    Skip,
    TakeBack,
    Save,
    SaveAs,
    Write,
    Edit,
    Reload,
    Restart,
    Help,
    Redraw,
    Suspend,
    Quit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Functions,
    Steps,
    Code,
}

/// The screens on which a key works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    Shader,
    Folder,
    /// The keys for a folder work here too.
    Application,
    /// While a bisect runs. These keys win over those for everywhere.
    Hunt,
    /// Another compiler's passes. Of the keys for everywhere, only those that move and quit work.
    Dumps,
}

pub struct Binding {
    pub action: Action,
    /// Names as [`name_of`] gives them, parted by spaces.
    pub keys: &'static str,
    /// One word, for the hint bar.
    pub label: &'static str,
    pub help: &'static str,
}

pub struct Group {
    pub title: &'static str,
    pub scope: Scope,
    pub bindings: &'static [Binding],
}

macro_rules! groups {
    ($($title:literal in $scope:ident {$($keys:literal $label:literal $help:literal => $action:expr,)*})*) => {
        &[$(Group {
            title: $title,
            scope: Scope::$scope,
            bindings: &[$(Binding { action: $action, keys: $keys, label: $label, help: $help },)*],
        },)*]
    };
}

pub static GROUPS: &[Group] = groups! {
    "During a bisect" in Hunt {
        "g" "good" "The candidate is good" => Action::Good,
        "b" "bad" "The candidate is bad" => Action::Bad,
        "s" "skip" "The candidate cannot be judged" => Action::Skip,
        "u" "take back" "Take the last answer back" => Action::TakeBack,
        "Esc" "cancel" "Cancel the bisect" => Action::Escape,
    }
    "Another compiler's passes" in Dumps {
        "Tab Enter" "pane" "The list of passes, or the diff" => Action::NextPane,
        "}" "next pass" "The next pass, from either pane" => Action::NextStep,
        "{" "previous pass" "The previous pass" => Action::PreviousStep,
        "]" "hunk" "Next hunk" => Action::NextHunk,
        "[" "hunk" "Previous hunk" => Action::PreviousHunk,
        "/" "find pass" "Find a pass by its name, or by a line that it adds or removes" => Action::Search,
        "n" "next match" "The next such pass" => Action::NextMatch,
        "N" "previous match" "The one before" => Action::PreviousMatch,
        "H" "unchanged" "List the passes that change nothing too, or hide them" => Action::HideUnchanged,
        "z" "whole" "The whole text, or only what is near a change" => Action::Folds,
        "D" "metadata" "Show or hide metadata, attributes and comments" => Action::DebugInstructions,
        "← h" "left" "Scroll left" => Action::Left,
        "→ l" "right" "Scroll right" => Action::Right,
        "s" "shaders" "Open the folder's SPIR-V modules" => Action::Open,
    }
    "An application" in Application {
        "!" "finding" "Open the selected finding on its line, with its real values" => Action::FirstProblem,
        "H" "hold" "Hold it after this frame, or the next; once it has ended, at a frame" => Action::Hold,
        "c" "go on" "Let it go on" => Action::GoOn,
        "@" "pick" "Type a pixel of the picture, or an invocation of the selected shader" => Action::PickInvocation,
        "← h" "left" "Move left in the picture" => Action::Left,
        "→ l" "right" "Move right in the picture" => Action::Right,
        "Tab" "pane" "Next pane" => Action::NextPane,
        "S-Tab" "pane" "Previous pane" => Action::PreviousPane,
    }
    "Shaders of a folder" in Folder {
        "Enter" "open" "Open the selected shader" => Action::Open,
        "Space m" "mark" "Mark or unmark it" => Action::Mark,
        "a" "mark all" "Mark or unmark all that are listed" => Action::MarkAll,
        "n" "nop" "Stub every function of the marked shaders" => Action::Nop,
        "p" "pass" "Pick a pass for the marked shaders" => Action::PickPass,
        "O" "workaround" "Pick a workaround or a driver setting for the marked shaders" => Action::WorkAround,
        "x Del" "clear" "Drop the steps that you gave them" => Action::Remove,
        "o" "sort" "Sort by file or use, hash, stage or size" => Action::Sort,
    }
    "The selected function" in Shader {
        "n" "nop" "Nop: return zero at once" => Action::Nop,
        "N" "nop" "Nop, and zero its out-parameters" => Action::NopZeroing,
        "i" "inline" "Inline its next call site, or the one selected in the tree" => Action::InlineNext,
        "I" "all sites" "Inline all of its call sites" => Action::InlineEvery,
        "m" "keep" "Mark an export for finalize-linkage to keep" => Action::Mark,
        "o" "sort" "Sort by position, name, size or uses" => Action::Sort,
        "c" "calls" "Call tree, or plain list" => Action::Tree,
    }
    "Steps" in Shader {
        "s" "step" "Run the next pending step, or go to the next step" => Action::Step,
        "S" "run all" "Run every pending step" => Action::StepAll,
        "p" "pass" "Pick a pass, or type spirv-opt flags" => Action::PickPass,
        "O" "workaround" "Pick a workaround for this line, this function or the shader" => Action::WorkAround,
        "}" "next" "Next step, from any pane" => Action::NextStep,
        "{" "previous" "Previous step, from any pane" => Action::PreviousStep,
        "Space" "on/off" "Switch the selected step off or on" => Action::Switch,
        "x Del" "remove" "Remove the selected step" => Action::Remove,
        "J" "down" "Move it down, or into the pipeline" => Action::MoveDown,
        "K" "up" "Move it up, or out of the pipeline" => Action::MoveUp,
        "H" "hide" "Hide the steps that changed nothing" => Action::HideUnchanged,
        "W" "write" "Write the module" => Action::Write,
        "r" "run" "Run the shader and show the output, or close that" => Action::Run,
    }
    "Values" in Shader {
        "V" "values" "Show each value beside its instruction, or stop" => Action::Values,
        "@" "invocation" "Pick the invocation or the pixel" => Action::PickInvocation,
        "!" "first wrong" "Go to the first wrong, undefined or NaN value" => Action::FirstProblem,
        "d" "origin" "Go to where this value came from, through memory too" => Action::Origin,
        ">" "forward" "Step forward through the run" => Action::Forward,
        "<" "backward" "Step back through the run" => Action::Backward,
        ")" "next round" "The next round of a loop, or call, that runs this line" => Action::NextRound,
        "(" "previous round" "The round or call before" => Action::PreviousRound,
        "a" "input" "Change an input: the one that this line loads, or any" => Action::ChangeInput,
    }
    "Edits inside a function" in Shader {
        "=" "set" "Set this value to a constant" => Action::SetValue,
        "F" "force" "Force this block's branch" => Action::ForceBranch,
        "X" "return" "Return early, before this instruction" => Action::ReturnHere,
        "C" "as colour" "Show this value as the colour" => Action::ShowValue,
        "T" "take good" "Take this function from the good build (graft)" => Action::Graft,
        "E" "edit" "Edit this function in $EDITOR" => Action::EditFunction,
        "Y" "strip debug" "Strip the debug info" => Action::StripDebug,
    }
    "Source, IR and diff" in Shader {
        "y" "IR" "The source or the IR, at the same place" => Action::SourceOrIr,
        "v" "code/diff" "The function's code, or the diff" => Action::Listing,
        "t" "total" "The total against the input, or one step" => Action::Total,
        "|" "split" "Side by side, or unified" => Action::SideBySide,
        "z" "folds" "Open or close all folds" => Action::Folds,
        "-" "fold" "Fold this construct of the IR, or open this fold" => Action::Fold,
        "D" "debug" "Show or hide debug instructions" => Action::DebugInstructions,
        "*" "uses" "Find the uses of this result, or of the selected id" => Action::Uses,
        "L" "lines" "Source lines among the code, where the module has them" => Action::Source,
        "P" "source" "The source pane, which follows the cursor" => Action::SourcePane,
        "f" "zoom" "Fill the screen with this pane" => Action::Zoom,
        "]" "hunk" "Next hunk, block or image" => Action::NextHunk,
        "[" "hunk" "Previous hunk, block or image" => Action::PreviousHunk,
        "." "match" "Next match of the search; n too, until Esc" => Action::NextMatch,
        "," "match" "Previous match; N too, until Esc" => Action::PreviousMatch,
    }
    "Getting around" in Shader {
        "Enter" "open" "Open a function, step or fold; go to an id's definition" => Action::Open,
        "Bksp ^O" "back" "Back to where the jump started" => Action::Back,
        "← h" "left" "Scroll left; previous id or part of a line; close a call" => Action::Left,
        "→ l" "id" "Scroll right; next id or part of a line; open a call" => Action::Right,
        "Tab" "pane" "Next pane" => Action::NextPane,
        "S-Tab" "pane" "Previous pane" => Action::PreviousPane,
        "1" "functions" "The function list" => Action::Focus(Pane::Functions),
        "2" "steps" "The step list" => Action::Focus(Pane::Steps),
        "3" "code" "The diff" => Action::Focus(Pane::Code),
    }
    "Everywhere" in Anywhere {
        "/" "search" "Search the list or the diff; Enter selects the match" => Action::Search,
        ":" "more" "Search all actions" => Action::Actions,
        "u" "undo" "Undo" => Action::Undo,
        "U ^R" "redo" "Redo" => Action::Redo,
        "b" "bisect" "Bisect: find the shader, pass and function at fault" => Action::Bisect,
        "B" "judge" "Bisect with another judge" => Action::ChooseJudge,
        "w" "save" "Save the options file" => Action::Save,
        "^S" "save as" "Save the options file under another name" => Action::SaveAs,
        "e" "edit" "Edit the options file in $EDITOR, then reload" => Action::Edit,
        "R" "reload" "Reload the options file" => Action::Reload,
        "A" "restart" "Start the application again, with these steps" => Action::Restart,
        "↓ j ^N" "down" "Down" => Action::Move(Rows(1)),
        "↑ k ^P" "up" "Up" => Action::Move(Rows(-1)),
        "^D" "down" "Half a page down" => Action::Move(HalfPages(1)),
        "^U" "up" "Half a page up" => Action::Move(HalfPages(-1)),
        "PgDn ^F" "down" "A page down" => Action::Move(HalfPages(2)),
        "PgUp ^B" "up" "A page up" => Action::Move(HalfPages(-2)),
        "Home g" "top" "To the top" => Action::Move(First),
        "End G" "bottom" "To the bottom" => Action::Move(Last),
        "Esc" "back" "Leave a search, a zoom, a pane or a folder's shader" => Action::Escape,
        "^L" "redraw" "Redraw the screen" => Action::Redraw,
        "^Z" "suspend" "Suspend" => Action::Suspend,
        "? F1" "help" "This help" => Action::Help,
        "q ^C" "quit" "Quit, asking only if work is unsaved" => Action::Quit,
    }
};

impl Action {
    /// Whether it only changes what is looked at, and so never has to wait for a job.
    pub fn only_looks(self) -> bool {
        use Action::*;
        matches!(self, Move(_) | Left | Right | NextPane | PreviousPane | Focus(_) | Back | Escape)
            || matches!(self, NextStep | PreviousStep | HideUnchanged | Sort | Tree | Listing)
            || matches!(self, Total | SideBySide | Folds | Source | Zoom | NextHunk | PreviousHunk)
            || matches!(self, NextMatch | PreviousMatch | Help | Redraw | Suspend)
            || matches!(self, DebugInstructions | Fold | SourcePane | SourceOrIr | Actions)
    }
}

pub fn name_of(key: KeyEvent) -> Option<String> {
    let name = match key.code {
        _ if key.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return Some(format!("^{}", letter.to_ascii_uppercase()));
        }
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(letter) => return Some(letter.to_string()),
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        KeyCode::Home => "Home",
        KeyCode::End => "End",
        KeyCode::Enter => "Enter",
        KeyCode::Esc => "Esc",
        KeyCode::Tab => "Tab",
        KeyCode::BackTab => "S-Tab",
        KeyCode::Backspace => "Bksp",
        KeyCode::Delete => "Del",
        KeyCode::F(1) => "F1",
        _ => return None,
    };
    Some(name.to_owned())
}

pub fn groups(scope: Scope) -> impl Iterator<Item = &'static Group> {
    let wider = if scope == Scope::Application { Scope::Folder } else { Scope::Anywhere };
    GROUPS.iter().filter(move |group| [scope, wider, Scope::Anywhere].contains(&group.scope))
}

pub fn bindings(scope: Scope) -> impl Iterator<Item = &'static Binding> {
    groups(scope).flat_map(|group| group.bindings)
}

pub fn action(key: KeyEvent, scope: Scope) -> Option<Action> {
    let name = name_of(key)?;
    bindings(scope).find(|it| it.keys.split(' ').any(|key| key == name)).map(|it| it.action)
}

/// An action's first key and its label.
pub fn hint(action: Action, scope: Scope) -> Option<(&'static str, &'static str)> {
    let binding = bindings(scope).find(|it| it.action == action)?;
    Some((binding.keys.split(' ').next()?, binding.label))
}

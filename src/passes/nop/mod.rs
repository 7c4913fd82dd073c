//! `nop` makes a function return zero at once, as ForceFunctionsToNop does in IGC, the Intel
//! Graphics Compiler.
//!
//! The body gives way to one block that returns a value from `values`. The signature, the
//! decorations and the callers stay as they are.
//!
//! Out-parameters and outputs are left unwritten unless the stub is asked to zero them. A stub can
//! make a caller's loop endless, which is not detected here.

mod number;
mod stages;
mod values;

use super::pointers::Accesses;
use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::{Decoration, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};
use crate::ir::{CallGraph, Editor, Function, Id, IdSet, Instruction, Module, debug_info, words};
pub use number::StubValue;
pub(super) use stages::StageDuties;
pub(super) use values::Values;

/// What a stub does besides returning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stub {
    /// Give a value to what the function used to write, so that nothing reads undefined memory.
    pub zero_outputs: bool,
    /// The number in every scalar of the result.
    pub value: StubValue,
}

/// The functions to mention in each note.
#[derive(Default)]
struct Findings {
    stubbed: Vec<Id>,
    bodiless: Vec<Id>,
    unusable_result: Vec<Id>,
    unwritten_parameters: Vec<Id>,
}

pub fn nop(module: &Module, functions: &IdSet, stub: Stub) -> Result<Outcome, PassError> {
    let graph = CallGraph::of(module);
    let accesses = Accesses::below(&module.globals, &graph, functions.iter().copied());
    let duties = StageDuties::of(module, &graph);
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    let mut findings = Findings::default();
    for (position, function) in
        module.functions.iter().enumerate().filter(|(_, it)| functions.contains(&it.id()))
    {
        if !function.has_body() {
            findings.bodiless.push(function.id());
            continue;
        }
        let mut values = Values::new(&mut editor, opening(function), stub.value);
        write_outputs(&mut values, function, &accesses, stub, &mut findings);
        let ending = duties
            .ending(values.editor, function.id())
            .unwrap_or_else(|| vec![values.returning(function.return_type())]);
        if values.made_unusable {
            findings.unusable_result.push(function.id());
        }
        let code = [values.code, ending, vec![Instruction::new(Op::FunctionEnd, &[])]].concat();
        let kept: IdSet = code.iter().filter_map(Instruction::result).collect();
        function
            .body()
            .iter()
            .filter_map(Instruction::result)
            .filter(|id| !kept.contains(id))
            .for_each(|id| editor.remove(id));
        editor.set_code(position, code);
        findings.stubbed.push(function.id());
    }
    findings.report(&mut notes, stub);
    settle_globals(&mut editor, &mut notes, &accesses, stub);
    notes.finish(editor)
}

/// The signature, the first label, and the debug info that ties the function to its source.
fn opening(function: &Function) -> Vec<Instruction> {
    let mut code = function.signature().to_vec();
    code.extend(function.body().first().cloned());
    let body = function.body();
    if let Some(definition) =
        body.iter().position(|it| it.debug_info() == Some(debug_info::FUNCTION_DEFINITION))
    {
        code.extend(
            body[..definition]
                .iter()
                .find(|it| it.debug_info() == Some(debug_info::SCOPE))
                .cloned(),
        );
        code.push(body[definition].clone());
    }
    code
}

fn write_outputs(
    values: &mut Values,
    function: &Function,
    accesses: &Accesses,
    stub: Stub,
    findings: &mut Findings,
) {
    let globals = values.editor.globals;
    let mut any_unwritten = false;
    for (index, parameter) in function.parameters().enumerate() {
        let (id, pointer_type) = (parameter.result_id(), parameter.type_id());
        let Some(pointee) = globals.pointee(pointer_type) else { continue };
        let is_output = globals.storage_class(pointer_type) == Some(StorageClass::Function)
            && accesses.parameter(function.id(), index).is_output();
        let is_result = globals.has_attribute(id, FunctionParameterAttribute::Sret);
        if (is_result || is_output && stub.zero_outputs) && !globals.is_opaque(pointee) {
            let value = values.of(pointee);
            values.code.push(Instruction::new(Op::Store, &words![id, value]));
        } else {
            any_unwritten |= is_output;
        }
    }
    if any_unwritten {
        findings.unwritten_parameters.push(function.id());
    }
}

/// Initialises the variables that the stubs no longer write, or warns about them.
fn settle_globals(editor: &mut Editor, notes: &mut Notes, accesses: &Accesses, stub: Stub) {
    let globals = editor.globals;
    let is_fragment = globals.entry_points().iter().all(|entry| entry.is(ExecutionModel::Fragment));
    let (mut zeroed, mut unwritten) = (Vec::new(), Vec::new());
    for (position, variable) in globals.instructions().iter().enumerate() {
        let &[pointer_type, id, class] = variable.words() else { continue };
        let (pointer_type, id) = (Id(pointer_type), Id(id));
        if !variable.is(Op::Variable) || !accesses.written_globals.contains(&id) {
            continue;
        }
        let Some(pointee) = globals.pointee(pointer_type) else {
            continue;
        };
        let may_initialize = match StorageClass::from_u32(class) {
            Some(StorageClass::Private) => true,
            // Other stages share their outputs between invocations, or keep them in blocks.
            Some(StorageClass::Output) => {
                is_fragment && globals.decoration(id, Decoration::BuiltIn).is_none()
            }
            Some(StorageClass::Workgroup) => false,
            _ => continue,
        };
        if stub.zero_outputs && may_initialize && values::has_null(globals, pointee) {
            // Declared here, since a constant must come before the variable that it initialises.
            let zero = editor.fresh_id();
            let declarations = vec![
                Instruction::new(Op::ConstantNull, &words![pointee, zero]),
                variable.with_words(&words![pointer_type, id, class, zero]),
            ];
            editor.set_global(position, declarations);
            zeroed.push(id);
        } else if stub.zero_outputs
            && may_initialize
            && globals.is_storage_only(pointee)
            && zero_on_entry(editor, variable, pointee).is_some()
        {
            zeroed.push(id);
        } else {
            unwritten.push(id);
        }
    }
    notes.about(Note::changed, "now start as zero", &zeroed);
    notes.about(Note::warning, "may now be left unwritten", &unwritten);
}

/// In place of an initialiser, stores zero at the start of each entry point that has a variable.
fn zero_on_entry(editor: &mut Editor, variable: &Instruction, pointee: Id) -> Option<()> {
    let (module, id) = (editor.input, variable.result()?);
    let entry_points = module.globals.entry_points().iter().filter(|it| it.interface.contains(&id));
    let users: IdSet = entry_points.map(|entry| entry.function).collect();
    for position in
        (0..module.functions.len()).filter(|&it| users.contains(&module.functions[it].id()))
    {
        let mut values = Values::new(editor, Vec::new(), StubValue::ZERO);
        values.store_narrow_zero(id, pointee, variable.arg(0))?;
        let stores = values.code;
        let function = editor.function(position);
        let is_code =
            |it: &Instruction| !(it.is(Op::Label) || it.is_variable() || it.is_non_semantic());
        let start = function.signature().len() + function.body().iter().position(is_code)?;
        let (before, after) = function.code().split_at(start);
        editor.set_code(position, [before, &stores, after].concat());
    }
    (!users.is_empty()).then_some(())
}

impl Findings {
    fn report(&self, notes: &mut Notes, stub: Stub) {
        let stubbed = format!("stubbed {}", counted(self.stubbed.len(), "function"));
        let unwritten = if stub.zero_outputs {
            "out-parameters that hold an image or a sampler stay unwritten in"
        } else {
            "out-parameters stay unwritten, so callers may read garbage (`zero_outputs: true` \
             zeroes them), in"
        };
        let unusable = "there is no usable zero of this type, so using the result is undefined, in";
        notes.about(Note::changed, &stubbed, &self.stubbed);
        notes.about(Note::left, "no body to stub", &self.bodiless);
        notes.about(Note::warning, unusable, &self.unusable_result);
        notes.about(Note::warning, unwritten, &self.unwritten_parameters);
    }
}

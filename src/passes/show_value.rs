//! `show-value`: a value from anywhere in a fragment shader becomes its colour.

use super::code::{after_definition, components};
use super::outcome::{Note, Outcome};
use crate::ir::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Editor, EntryPoint, Globals, Id, Instruction, Module, OutOfIds, Words, words};

#[derive(Debug, thiserror::Error)]
pub enum CannotShow {
    #[error("no function has a value %{0}")]
    NoValue(Id),
    #[error("%{0} is no number, Boolean or vector of them, so it makes no colour")]
    NoNumber(Id),
    #[error(
        "only a fragment shader with a colour output can show a value; `run --trace` prints values of any stage"
    )]
    NoColour,
    #[error("the module may only load and store the type of %{0}, and not compute with it")]
    StorageOnly(Id),
    #[error(transparent)]
    OutOfIds(#[from] OutOfIds),
}

/// A scalar or a vector.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    type_id: Id,
    scalar: &'a Instruction,
    count: u32,
}

impl<'a> Numbers<'a> {
    fn of(globals: &'a Globals, type_id: Id) -> Option<Self> {
        let (scalar, count) = components(globals, type_id)?;
        let has_other_encoding = scalar.is(Op::TypeFloat) && scalar.args().len() > 1;
        (!has_other_encoding).then_some(Self { type_id, scalar, count })
    }

    fn scalar_id(&self) -> Id {
        self.scalar.result_id()
    }
}

/// The output at the lowest location, and whether that is an array's first element.
fn colour_output<'a>(globals: &'a Globals, entry: &EntryPoint) -> Option<(Id, Numbers<'a>, bool)> {
    let outputs = entry.interface.iter().filter_map(|&variable| {
        let pointer = globals.definition(variable)?.result_type()?;
        let number = |it| globals.decoration(variable, it).and_then(|it| it.first().copied());
        let place = (
            number(Decoration::Location)?,
            number(Decoration::Index),
            number(Decoration::Component),
        );
        (globals.storage_class(pointer)? == StorageClass::Output)
            .then_some((place, variable, pointer))
    });
    let (_, variable, pointer) = outputs.min()?;
    let held = globals.definition(globals.pointee(pointer)?)?;
    let is_array = held.is(Op::TypeArray);
    let colour = Numbers::of(globals, if is_array { held.id(0) } else { held.result()? })?;
    Some((variable, colour, is_array))
}

struct Converter<'a, 'e> {
    editor: &'e mut Editor<'a>,
    colour: Numbers<'a>,
    code: Vec<Instruction>,
}

impl Converter<'_, '_> {
    fn emit(&mut self, op: Op, type_id: Id, args: &[u32]) -> Id {
        self.editor.emit(&mut self.code, op, type_id, args)
    }

    /// 0 or 1, as a channel of the colour.
    fn level(&mut self, is_one: bool) -> Id {
        let (scalar, type_id) = (self.colour.scalar, self.colour.scalar_id());
        let one: &[u32] = match (scalar.is(Op::TypeFloat), scalar.arg(0)) {
            _ if !is_one => return self.editor.null(type_id),
            (true, 16) => &[half::f16::ONE.to_bits().into()],
            (true, 64) => &[0, (1f64.to_bits() >> 32) as u32],
            (true, _) => &[1f32.to_bits()],
            (false, 64) => &[1, 0],
            (false, _) => &[1],
        };
        self.editor.intern(Op::Constant, Some(type_id), one)
    }

    fn channel(&mut self, value: Id, from: &Instruction) -> Id {
        let (to, type_id) = (self.colour.scalar, self.colour.scalar_id());
        let is_signed = |integer: &Instruction| integer.arg(1) != 0;
        let op = match (from.op(), to.op()) {
            _ if from == to => return value,
            (Op::TypeBool, _) => {
                let args = [value, self.level(true), self.level(false)];
                return self.emit(Op::Select, type_id, args.as_words());
            }
            (Op::TypeFloat, Op::TypeFloat) => Op::FConvert,
            (Op::TypeFloat, _) if is_signed(to) => Op::ConvertFToS,
            (Op::TypeFloat, _) => Op::ConvertFToU,
            (_, Op::TypeFloat) if is_signed(from) => Op::ConvertSToF,
            (_, Op::TypeFloat) => Op::ConvertUToF,
            _ if from.arg(0) == to.arg(0) => Op::Bitcast,
            _ if is_signed(to) => Op::SConvert,
            _ => Op::UConvert,
        };
        self.emit(op, type_id, &words![value])
    }

    /// A scalar is grey. What a vector lacks is 0, but alpha is 1.
    fn colour_of(&mut self, value: Id, numbers: Numbers) -> Id {
        let mut channels = Vec::new();
        for index in 0..self.colour.count {
            let channel = match (numbers.count, index) {
                (1, 0) => self.channel(value, numbers.scalar),
                (1, 1 | 2) => channels[0],
                (count, _) if index >= count => self.level(index == 3),
                _ => {
                    let part =
                        self.emit(Op::CompositeExtract, numbers.scalar_id(), &words![value, index]);
                    self.channel(part, numbers.scalar)
                }
            };
            channels.push(channel);
        }
        match channels[..] {
            [only] => only,
            _ => self.emit(Op::CompositeConstruct, self.colour.type_id, channels.as_words()),
        }
    }
}

/// The last value that an id has in an invocation replaces the first colour when that returns.
pub fn show_value(module: &Module, id: Id) -> Result<Outcome, CannotShow> {
    let globals = &*module.globals;
    let site = module.site_of(id).ok_or(CannotShow::NoValue(id))?;
    let holder = module.function_at(site).filter(|it| it.has_body() && it.id() != id);
    let code = holder.ok_or(CannotShow::NoValue(id))?.code();
    let numbers = code[site.index as usize].result_type().and_then(|it| Numbers::of(globals, it));
    let numbers = numbers.ok_or(CannotShow::NoNumber(id))?;
    let mut fragments = globals.entry_points().iter().filter(|it| it.is(ExecutionModel::Fragment));
    let (entry, (output, colour, is_array)) = fragments
        .find_map(|entry| Some((entry, colour_output(globals, entry)?)))
        .ok_or(CannotShow::NoColour)?;
    for (id, type_id) in [(id, numbers.type_id), (output, colour.type_id)] {
        if globals.is_storage_only(type_id) {
            return Err(CannotShow::StorageOnly(id));
        }
    }

    let mut editor = Editor::new(module);
    let pointer_in = |editor: &mut Editor, class: StorageClass| {
        editor.intern(Op::TypePointer, None, &words![class as u32, colour.type_id])
    };
    let (pointer, black) =
        (pointer_in(&mut editor, StorageClass::Private), editor.null(colour.type_id));
    let kept = editor.add_global(StorageClass::Private, pointer, Some(black));

    let mut converter = Converter { editor: &mut editor, colour, code: Vec::new() };
    let shown = converter.colour_of(id, numbers);
    converter.code.push(Instruction::new(Op::Store, &words![kept, shown]));
    let (at, mut code) = (after_definition(code, site.index as usize), code.to_vec());
    code.splice(at..at, converter.code);
    editor.set_code(site.function.unwrap_or(0) as usize, code);

    let main = module.functions.iter().position(|it| it.id() == entry.function);
    let main = main.ok_or(CannotShow::NoColour)?;
    let mut code = Vec::new();
    for instruction in editor.function(main).code().to_vec() {
        if instruction.is(Op::Return) {
            let element =
                is_array.then(|| (pointer_in(&mut editor, StorageClass::Output), editor.uint(0)));
            let mut ending = Converter { editor: &mut editor, colour, code };
            let target = element.map_or(output, |(pointer, zero)| {
                ending.emit(Op::AccessChain, pointer, &words![output, zero])
            });
            let value = ending.emit(Op::Load, colour.type_id, &words![kept]);
            code = ending.code;
            code.push(Instruction::new(Op::Store, &words![target, value]));
        }
        code.push(instruction);
    }
    editor.set_code(main, code);
    let name = globals.name(output).filter(|it| !it.is_empty()).unwrap_or(format!("%{output}"));
    let note = Note::changed(format!(
        "{name} is now the last value of %{id}, and 0 where that does not run"
    ));
    Ok(Outcome { module: editor.finish()?, notes: vec![note] })
}

//! A module that runs logged invocations again on any device, with no application.
//!
//! It has the shader's own code and, where a runner can draw it, the shader's own stage, since a
//! driver compiles each stage in its own way. Invocation N reads what log N took in from one buffer,
//! and writes what leaves the shader to another.

use std::num::NonZeroU32;
use std::path::Path;

use super::boundary::{Boundary, Length, LoggedValue, Role};
use super::isolate::{Isolated, Placeholder};
use crate::host::files::{self, FileError};
use crate::ir::spirv::{Decoration, ExecutionModel, Op};
use crate::ir::{Id, IdMap, Instruction, Module, Site, words};
use crate::passes::words::{word_count, words_of};
use crate::passes::{EntryEditor, remove_unused_globals};
use crate::workload::{BindingSettings, Extent, Number, RunSettings, Values, resource_needs};

/// An index into the results that lies past the end of any buffer, and overflows no offset.
const FAR_INDEX: u32 = 1 << 26;

/// What a replay does besides running its logs, so that it shows one fault.
#[derive(Default)]
pub struct Emphasis {
    /// An access whose index ran past its array.
    pub overrun: Option<Site>,
    /// Fixed conditions, by placeholder, for branches that rounding may send either way.
    pub branches: IdMap<u64>,
    /// Whether each record notes that it was reached. The log has no inputs for a way that the
    /// device did not take, so two ways may otherwise end in the same results.
    pub marks_path: bool,
}

pub struct Replay {
    pub module: Module,
    model: ExecutionModel,
    invocations: u32,
    incoming: Vec<u32>,
    outgoing_words: u32,
}

/// The words that one record takes for one invocation, in the incoming or the outgoing buffer.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    /// For each time that the record is reached.
    stride: u32,
}

/// Each record has places of its own, and counts by itself how often it was reached. A branch that
/// rounding may send either way then leaves only the records behind it in doubt.
struct Layout {
    /// By record: the most times that a log has it, and at least 1.
    rounds: Vec<u32>,
    /// By record, and then for the incoming and the outgoing buffer.
    spans: Vec<[Span; 2]>,
    row_words: [u32; 2],
    marks_path: bool,
}

const INCOMING: usize = 0;
const OUTGOING: usize = 1;

struct Builder<'a> {
    shader: EntryEditor<'a>,
    layout: &'a Layout,
    buffers: [Id; 2],
    /// A private variable with the number of the invocation's log.
    row: Id,
    /// In each buffer: where the current record starts, and how many of its words are done.
    positions: [(Id, u32); 2],
}

/// The records of a log, each with its position in the boundary and its words.
fn records_of<'a>(
    boundary: &'a Boundary,
    mut log: &'a [u32],
) -> impl Iterator<Item = (usize, &'a [u32])> {
    std::iter::from_fn(move || {
        let (position, record) = boundary.record_at(log)?;
        Some((position, log.split_off(..record.words)?))
    })
}

/// The word that holds the length which an index ran past, if that is the fault to be shown.
fn overrun_length(value: &LoggedValue, overrun: Option<Site>, words: &[u32]) -> Option<u32> {
    let Role::Index(Some(bound)) = value.role else { return None };
    (overrun == Some(value.site)).then(|| match bound.length {
        Length::Fixed(length) => length,
        Length::OfBuffer { .. } => words.last().copied().unwrap_or(0),
    })
}

/// What the replay reads for one value, given the words of its record.
fn incoming_words(
    boundary: &Boundary,
    value: &LoggedValue,
    overrun: Option<Site>,
    record: &[u32],
) -> Vec<u32> {
    let globals = &boundary.module.globals;
    let mut logged = record.get(value.offset..).unwrap_or_default().iter().copied();
    if value.role != Role::Incoming {
        let with_length = Vec::from_iter(logged.take(word_count(globals, value.type_id) + 1));
        return Vec::from_iter(overrun_length(value, overrun, &with_length));
    }
    let mut words = Vec::new();
    for scalar in globals.scalars(value.type_id) {
        // What stands in for a pointer holds one word, which the log does not have.
        match words_of(scalar.kind) {
            0 => words.push(0),
            count => words.extend((0..count).map(|_| logged.next().unwrap_or(0))),
        }
    }
    words
}

impl Layout {
    fn new(boundary: &Boundary, isolated: &Module, logs: &[&[u32]], emphasis: &Emphasis) -> Self {
        let Emphasis { overrun, marks_path, .. } = *emphasis;
        let mut rounds = vec![1; boundary.records.len()];
        for log in logs {
            let mut counts = vec![0; rounds.len()];
            records_of(boundary, log).for_each(|(position, _)| counts[position] += 1);
            rounds.iter_mut().zip(counts).for_each(|(most, count)| *most = count.max(*most));
        }
        let (mut spans, mut row_words) = (Vec::new(), [0; 2]);
        for (record, &rounds) in boundary.records.iter().zip(&rounds) {
            let mut strides = [0, u32::from(marks_path)];
            for value in &record.values {
                strides[INCOMING] += incoming_words(boundary, value, overrun, &[]).len() as u32;
                if value.role != Role::Incoming {
                    strides[OUTGOING] += word_count(&isolated.globals, value.type_id) as u32;
                }
            }
            spans.push([INCOMING, OUTGOING].map(|side| {
                let span = Span { start: row_words[side], stride: strides[side] };
                row_words[side] += span.stride * rounds;
                span
            }));
        }
        Self { rounds, spans, row_words: row_words.map(|words| words.max(1)), marks_path }
    }

    fn incoming(&self, boundary: &Boundary, log: &[u32], overrun: Option<Site>) -> Vec<u32> {
        let mut row = vec![0; self.row_words[INCOMING] as usize];
        let mut counts = vec![0; self.rounds.len()];
        for (position, words) in records_of(boundary, log) {
            let span = self.spans[position][INCOMING];
            let values = boundary.records[position].values.iter();
            let own = values.flat_map(|value| incoming_words(boundary, value, overrun, words));
            let start = (span.start + span.stride * counts[position]) as usize;
            row.iter_mut().skip(start).zip(own).for_each(|(place, word)| *place = word);
            counts[position] += 1;
        }
        row
    }
}

impl Builder<'_> {
    fn begin_record(&mut self, record: usize) {
        let counter = (self.layout.rounds[record] > 1).then(|| self.shader.private_word());
        let out = &mut self.shader.out;
        let round = counter.map(|counter| {
            let round = out.word(Op::Load, &words![counter]);
            let next = out.with_constant(Op::IAdd, round, 1);
            let next = out.with_constant(Op::UMod, next, self.layout.rounds[record]);
            out.push(Op::Store, &words![counter, next]);
            round
        });
        let row = out.word(Op::Load, &words![self.row]);
        for side in [INCOMING, OUTGOING] {
            let span = self.layout.spans[record][side];
            if span.stride == 0 {
                continue;
            }
            let mut start = out.with_constant(Op::IMul, row, self.layout.row_words[side]);
            if let Some(round) = round {
                let offset = out.with_constant(Op::IMul, round, span.stride);
                start = out.word(Op::IAdd, &words![start, offset]);
            }
            self.positions[side] = (start, span.start);
        }
        if self.layout.marks_path {
            let (mark, one) = (self.next_word(OUTGOING), self.shader.out.editor.uint(1));
            self.shader.out.push(Op::Store, &words![mark, one]);
        }
    }

    fn next_word(&mut self, side: usize) -> Id {
        let (start, offset) = self.positions[side];
        self.positions[side].1 += 1;
        let index = self.shader.out.with_constant(Op::IAdd, start, offset);
        self.shader.word_in(self.buffers[side], index)
    }

    fn read(&mut self) -> Id {
        let pointer = self.next_word(INCOMING);
        self.shader.out.word(Op::Load, &words![pointer])
    }

    fn condition(&mut self, placeholder: &Instruction, branches: &IdMap<u64>) {
        let (out, mut copy) = (&mut self.shader.out, placeholder.clone());
        if let Some((type_id, id)) = copy.result_type().zip(copy.result())
            && let Some(constant) =
                branches.get(&id).and_then(|&bits| out.editor.constant(type_id, &[bits]))
        {
            copy.set_id(0, constant);
        }
        out.code.push(copy);
    }

    fn replace(&mut self, placeholder: &Instruction, value: &LoggedValue, overrun: Option<Site>) {
        if value.role == Role::Incoming {
            let count = word_count(self.shader.out.editor.globals, value.type_id);
            let mut words = Vec::from_iter((0..count).map(|_| self.read())).into_iter();
            let built =
                self.shader.out.join(value.type_id, &mut || words.next().unwrap_or(Id::INVALID));
            let mut copy = placeholder.clone();
            copy.set_id(0, built);
            return self.shader.out.code.push(copy);
        }
        let words = self.shader.out.split(value.id, value.type_id);
        let mut pointers = Vec::from_iter(words.iter().map(|_| self.next_word(OUTGOING)));
        // The array that the index ran past is gone, so the results are overrun in its place.
        if overrun_length(value, overrun, &[]).is_some()
            && let (Some(&index), Some(pointer)) = (words.first(), pointers.first_mut())
        {
            let length = self.read();
            let (start, offset) = self.positions[OUTGOING];
            let out = &mut self.shader.out;
            let is_inside = out.test(Op::ULessThan, &[index, length]);
            let inside = out.with_constant(Op::IAdd, start, offset - words.len() as u32);
            let outside = out.editor.uint(FAR_INDEX);
            let place = out.word(Op::Select, &words![is_inside, inside, outside]);
            *pointer = self.shader.word_in(self.buffers[OUTGOING], place);
        }
        for (pointer, word) in pointers.into_iter().zip(words) {
            self.shader.out.push(Op::Store, &words![pointer, word]);
        }
    }
}

impl Replay {
    pub fn new(
        boundary: &Boundary,
        isolated: &Isolated,
        logs: &[&[u32]],
        emphasis: &Emphasis,
    ) -> Result<Self, String> {
        let overrun = emphasis.overrun;
        use ExecutionModel::{Fragment, GLCompute, Vertex};
        let model = [Vertex, Fragment].into_iter().find(|&model| boundary.entry.is(model));
        let model = model.unwrap_or(GLCompute);
        // A device without geometry shaders draws the vertices as a line, which takes two.
        let logs = &if model == Vertex && logs.len() == 1 { logs.repeat(2) } else { logs.to_vec() };
        let staged = isolated.as_stage(model, 1).map_err(|error| error.to_string())?;
        let entry = staged.globals.entry_points().first().ok_or("it has no entry point")?;
        let layout = Layout::new(boundary, &staged, logs, emphasis);
        let mut shader = EntryEditor::new(&staged, entry);
        let buffers = [(0, "incoming"), (1, "outgoing")].map(|(binding, name)| {
            let buffer = shader.buffer(binding, None);
            shader.out.editor.name(buffer, name);
            buffer
        });
        shader.decorate(buffers[INCOMING], Decoration::NonWritable, &[]);
        let row = shader.private_word();
        let mut builder =
            Builder { shader, layout: &layout, buffers, row, positions: [(Id::INVALID, 0); 2] };
        for (position, function) in staged.functions.iter().enumerate() {
            let mut needs_row = function.id() == entry.function;
            for instruction in function.code() {
                let leads_function = instruction.is_variable()
                    || instruction.is_line()
                    || matches!(instruction.op(), Op::Function | Op::Label);
                if needs_row && !leads_function {
                    let coordinates =
                        builder.shader.coordinates().ok_or("its stage cannot be run")?;
                    builder.shader.out.push(Op::Store, &words![row, coordinates[0]]);
                    needs_row = false;
                }
                match instruction.result().and_then(|id| isolated.placeholders.get(&id)) {
                    Some(&Placeholder::Start { record }) => builder.begin_record(record),
                    Some(&Placeholder::Value { record, value }) => {
                        let value = &boundary.records[record].values[value];
                        builder.replace(instruction, value, overrun);
                    }
                    Some(Placeholder::Condition) => {
                        builder.condition(instruction, &emphasis.branches)
                    }
                    None => builder.shader.out.code.push(instruction.clone()),
                }
            }
            let out = &mut builder.shader.out;
            out.editor.set_code(position, std::mem::take(&mut out.code));
        }
        let module = builder.shader.finish(entry.function).map_err(|error| error.to_string())?;
        Ok(Self {
            module: remove_unused_globals(&module).map_err(|error| error.to_string())?.module,
            model,
            invocations: logs.len() as u32,
            incoming: logs.iter().flat_map(|log| layout.incoming(boundary, log, overrun)).collect(),
            outgoing_words: layout.row_words[OUTGOING] * logs.len() as u32,
        })
    }

    /// Writes what the invocations took in to a file, and gives the `run:` section that uses it.
    pub fn save_inputs(&self, file: &Path) -> Result<RunSettings, FileError> {
        let bytes = Vec::from_iter(self.incoming.iter().flat_map(|word| word.to_le_bytes()));
        files::write_atomically(file, &bytes)?;
        let in_set_0 = |binding| BindingSettings {
            set: Some(0),
            binding: Some(binding),
            ..Default::default()
        };
        let incoming = BindingSettings { file: Some(file.to_owned()), ..in_set_0(0) };
        let outgoing = BindingSettings {
            size: Extent::of(&[self.outgoing_words * 4]),
            values: Some(Values::All(Number::Unsigned(0))),
            ..in_set_0(1)
        };
        let mut run = RunSettings::default();
        // A binding that the code does not use would be taken for a mistake.
        let used = resource_needs(&self.module, "main").0;
        run.bindings.extend(
            [incoming, outgoing]
                .into_iter()
                .filter(|it| used.iter().any(|&[_, binding]| it.binding == Some(binding))),
        );
        match self.model {
            ExecutionModel::Vertex => {
                run.vertices = NonZeroU32::new(self.invocations);
                run.instances = Some(NonZeroU32::MIN);
            }
            ExecutionModel::Fragment => run.image_size = Extent::of(&[self.invocations, 1]),
            _ => run.dispatch = Extent::of(&[self.invocations]),
        }
        Ok(run)
    }
}

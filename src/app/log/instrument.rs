//! Adds the code that logs a shader's boundary and raises its alarms.
//!
//! The log buffer's address is a constant in the code, so no layout or binding has to change.

use std::collections::BTreeMap;

use super::alarms::{alarm_bit, domain_test, float_in_disguise, not_finite_words};
use super::boundary::{Bound, Boundary, Destination, Length, Record, Role};
use super::slots::Slots;
use crate::ir::spirv::{AddressingModel, Capability, Op};
use crate::ir::{Id, Index, Instruction, Module, Site, words};
use crate::passes::EntryEditor;

/// A function may have only so many parameters, so a long record takes several calls.
const WORDS_PER_CALL: usize = 64;
const ADDRESS_EXTENSION: &str = "SPV_KHR_physical_storage_buffer";
/// That extension needs it.
const SPIRV_1_3: u32 = 0x1_03_00;

struct Instrumenter<'a> {
    slots: Slots<'a>,
    index: Index<'a>,
    /// By how many words they append to the log.
    append_functions: BTreeMap<usize, Id>,
    close_function: Id,
}

pub fn instrumented(boundary: &Boundary, variant: u32, address: u64) -> Result<Module, String> {
    let Boundary { module, entry, records, .. } = boundary;
    let mut slots = Slots::new(EntryEditor::new(module, entry), address);
    let close_function = slots.close_function();
    let start = slots.start_function(variant, close_function).ok_or("its stage cannot log")?;
    let call_lengths = records
        .iter()
        .flat_map(|record| [record.words % WORDS_PER_CALL, record.words.min(WORDS_PER_CALL)]);
    let mut append_functions = BTreeMap::new();
    for length in call_lengths.filter(|&length| length > 0) {
        append_functions.entry(length).or_insert_with(|| slots.append_function(length));
    }
    let mut instrumenter =
        Instrumenter { slots, index: Index::of(module), append_functions, close_function };
    let mut numbered = (1..).zip(records).peekable();
    for (position, function) in module.functions.iter().enumerate() {
        for (index, instruction) in (0..).zip(function.code()) {
            let site = Site { function: Some(position as u32), index };
            let ending = numbered.next_if(|(_, record)| record.last == site);
            instrumenter.add(site, instruction, ending);
        }
        let out = &mut instrumenter.slots.shader.out;
        out.editor.set_code(position, std::mem::take(&mut out.code));
    }
    let mut shader = instrumenter.slots.shader;
    allow_addresses(&mut shader);
    let mut module = shader.finish(start).map_err(|error| error.to_string())?;
    module.header.version = module.header.version.max(SPIRV_1_3);
    module.header.big_endian = cfg!(target_endian = "big");
    Ok(module)
}

fn allow_addresses(shader: &mut EntryEditor) {
    let editor = &mut shader.out.editor;
    let globals = editor.globals;
    editor.require(Capability::PhysicalStorageBufferAddresses);
    editor.require_extension(ADDRESS_EXTENSION);
    for (position, global) in globals.instructions().iter().enumerate() {
        if global.is(Op::MemoryModel) {
            let words = [AddressingModel::PhysicalStorageBuffer64 as u32, global.arg(1)];
            editor.set_global(position, vec![global.with_words(&words)]);
        }
    }
}

impl Instrumenter<'_> {
    /// `ending` is the record whose last instruction this is, with its number.
    fn add(&mut self, site: Site, instruction: &Instruction, ending: Option<(u32, &Record)>) {
        if let Some((number, record)) = ending.filter(|(_, record)| record.ends_log) {
            self.log(number, record);
            // After a return, the function that started the entry point closes the log.
            if !instruction.is(Op::Return) {
                self.slots.shader.call(self.close_function, &[]);
            }
            return self.slots.shader.out.code.push(instruction.clone());
        }
        let out = &mut self.slots.shader.out;
        out.code.push(instruction.clone());
        if let Some(is_outside) = domain_test(out, &self.index, instruction) {
            self.raise_if(is_outside, site);
        }
        if let Some((float, role)) = float_in_disguise(&self.index, instruction) {
            let type_id = self.index.type_of(float);
            let words = self.slots.shader.out.split(float, type_id);
            self.note_floats(role, type_id, &words);
        }
        if let Some((number, record)) = ending {
            self.log(number, record);
        }
    }

    fn raise_if(&mut self, condition: Id, site: Site) {
        let out = &mut self.slots.shader.out;
        let [bit, zero] = [alarm_bit(site), 0].map(|word| out.editor.uint(word));
        let raised = out.word(Op::Select, &words![condition, bit, zero]);
        self.slots.merge_into(self.slots.alarms, &[raised]);
    }

    fn note_floats(&mut self, role: Role, type_id: Id, words: &[Id]) {
        let variable = match role {
            Role::Incoming => self.slots.took_not_finite,
            Role::Outgoing(Destination::Output { .. }) => self.slots.gave_not_finite,
            Role::Outgoing(_) | Role::Index(_) => return,
        };
        let flags = not_finite_words(&mut self.slots.shader.out, type_id, words);
        self.slots.merge_into(variable, &flags);
    }

    fn log(&mut self, number: u32, record: &Record) {
        let mut words = vec![self.slots.shader.out.editor.uint(number)];
        for value in &record.values {
            let own = self.slots.shader.out.split(value.id, value.type_id);
            self.note_floats(value.role, value.type_id, &own);
            words.extend(&own);
            if let (Role::Index(Some(Bound { length, .. })), Some(&index)) =
                (value.role, own.first())
            {
                let out = &mut self.slots.shader.out;
                let length = match length {
                    Length::Fixed(length) => out.editor.uint(length),
                    Length::OfBuffer { buffer, member } => {
                        let length = out.word(Op::ArrayLength, &words![buffer, member]);
                        words.push(length);
                        length
                    }
                };
                let is_outside = out.test(Op::UGreaterThanEqual, &[index, length]);
                self.raise_if(is_outside, value.site);
            }
        }
        for part in words.chunks(WORDS_PER_CALL) {
            if let Some(&append) = self.append_functions.get(&part.len()) {
                self.slots.shader.call(append, part);
            }
        }
    }
}

//! Gives a value to everything that a shader leaves undefined: variables and outputs without an
//! initialiser, and `OpUndef`. Any value is legal there; drivers mostly pick 0, so this does not.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdMap, Instruction, Module};
use crate::workload::{Constants, NESTING_LIMIT, scalar_type};

/// Longer arrays are left alone, as their constants would be slow to compile.
const ELEMENT_LIMIT: u64 = 1024;

struct Presets<'a> {
    globals: &'a Globals,
    constants: Constants<'a>,
    by_type: IdMap<Option<Id>>,
}

/// `None` if nothing is left undefined.
pub fn preset(module: &Module) -> Option<Module> {
    let globals = &module.globals;
    let mut presets =
        Presets { globals, constants: Constants::of(globals), by_type: IdMap::default() };
    let mut editor = Editor::new(module);
    for (position, instruction) in globals.instructions().iter().enumerate() {
        let define = |editor: &mut Editor| presets.define(editor, instruction, true);
        if let Some(defined) = editor.before_global(position, define) {
            editor.set_global(position, vec![defined]);
        }
    }
    editor.rewrite(|editor, instruction, code| {
        code.push(
            presets.define(editor, instruction, false).unwrap_or_else(|| instruction.clone()),
        );
        Some(())
    })
}

impl Presets<'_> {
    fn define(
        &mut self,
        editor: &mut Editor,
        instruction: &Instruction,
        is_global: bool,
    ) -> Option<Instruction> {
        use StorageClass::{Function, Output, Private};
        let (type_id, id) = (instruction.result_type()?, instruction.result()?);
        match (instruction.op(), instruction.args()) {
            (Op::Variable, &[class]) => {
                matches!(StorageClass::from_u32(class)?, Function | Private | Output)
                    .then_some(())?;
                let value = self.value(editor, self.globals.pointee(type_id)?, 0)?;
                Some(Instruction::new(Op::Variable, &[type_id, id, class, value]))
            }
            (Op::Undef, _) if is_global => {
                let (op, operands) = self.recipe(editor, type_id, 0)?;
                Some(Instruction::new(op, &[&[type_id, id], &operands[..]].concat()))
            }
            (Op::Undef, _) => {
                let value = self.value(editor, type_id, 0)?;
                Some(Instruction::new(Op::CopyObject, &[type_id, id, value]))
            }
            _ => None,
        }
    }

    fn value(&mut self, editor: &mut Editor, type_id: Id, depth: usize) -> Option<Id> {
        if let Some(&known) = self.by_type.get(&type_id) {
            return known;
        }
        let recipe = self.recipe(editor, type_id, depth);
        let value = recipe.map(|(op, operands)| editor.intern(op, Some(type_id), &operands));
        self.by_type.insert(type_id, value);
        value
    }

    /// The opcode and operands of a constant.
    fn recipe(&mut self, editor: &mut Editor, type_id: Id, depth: usize) -> Option<(Op, Vec<u32>)> {
        let definition = self.globals.definition(type_id).filter(|_| depth < NESTING_LIMIT)?;
        let repeated =
            |count: u64| (count <= ELEMENT_LIMIT).then(|| vec![definition.arg(0); count as usize]);
        let parts = match definition.op() {
            Op::TypeBool => return Some((Op::ConstantTrue, Vec::new())),
            Op::TypeVector | Op::TypeMatrix => repeated(definition.arg(1).into())?,
            Op::TypeArray => repeated(self.constants.value(definition.arg(1)).ok()?)?,
            Op::TypeStruct => definition.args().to_vec(),
            _ => return Some((Op::Constant, self.literal(type_id)?)),
        };
        let values = parts.into_iter().map(|part| self.value(editor, part, depth + 1));
        Some((Op::ConstantComposite, values.collect::<Option<_>>()?))
    }

    fn literal(&self, type_id: Id) -> Option<Vec<u32>> {
        let scalar = scalar_type(self.globals, type_id)?;
        // A narrow type that is there only for storage cannot have constants.
        (!self.globals.is_storage_only(type_id)).then_some(())?;
        let raw = scalar.nearest(0.75);
        Some([raw as u32, (raw >> 32) as u32][..usize::from(scalar.bits).div_ceil(32)].to_vec())
    }
}

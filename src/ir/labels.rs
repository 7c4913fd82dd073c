//! What an instruction is called by someone who reads only the source.

use super::spirv::{BuiltIn, Decoration, Op};
use super::{Id, Instruction, Module};

/// Access chains are followed back no further.
const LONGEST_PATH: usize = 16;

impl Module {
    /// `light.colour.x` for a load or a store, `shade()` for a call, or else the operation.
    pub(crate) fn label_of(&self, instruction: &Instruction) -> String {
        let place = match instruction.op() {
            Op::Load | Op::Store => self.place_name(instruction.id(0)),
            Op::FunctionCall => Some(self.globals.function_name(instruction.id(0)) + "()"),
            Op::ReturnValue => Some("return".to_owned()),
            Op::BranchConditional | Op::Switch => Some("condition".to_owned()),
            _ => instruction.result().and_then(|id| self.globals.name(id)),
        };
        let name = instruction.name();
        place.filter(|it| !it.is_empty()).unwrap_or(name.trim_start_matches("Op").to_owned())
    }

    fn place_name(&self, pointer: Id) -> Option<String> {
        let (mut base, mut indices) = (self.at(self.site_of(pointer)?)?, Vec::new());
        for _ in 0..LONGEST_PATH {
            if !base.is_chain() {
                break;
            }
            indices.splice(..0, base.ids_from(1).iter().copied());
            base = self.at(self.site_of(base.id(0))?)?;
        }
        let globals = &self.globals;
        let mut name = self.variable_name(base.result()?).unwrap_or_default();
        let mut whole = globals.definition(globals.pointee(base.result_type()?)?)?;
        for index in indices {
            let number = globals.integer_value(index).map(|number| number as usize);
            let mut part = whole.id(0);
            match (whole.op(), number) {
                (Op::TypeStruct, Some(member)) => {
                    name += &format!(".{}", self.member_name(whole.result()?, member)?);
                    part = whole.id(member);
                }
                (Op::TypeVector, Some(lane @ 0..4)) => name += [".x", ".y", ".z", ".w"][lane],
                (_, Some(element)) => name += &format!("[{element}]"),
                (_, None) => name += "[]",
            }
            whole = globals.definition(part)?;
        }
        // A block without a name of its own is known by its members.
        Some(name.trim_start_matches('.').to_owned())
    }

    /// Without debug names, a stage's inputs and outputs are still known by their decorations.
    fn variable_name(&self, id: Id) -> Option<String> {
        let number = |decoration| self.globals.decoration(id, decoration)?.first().copied();
        let built_in = || Some(format!("{:?}", BuiltIn::from_u32(number(Decoration::BuiltIn)?)?));
        let location = || Some(format!("location {}", number(Decoration::Location)?));
        self.globals.name(id).or_else(built_in).or_else(location)
    }

    fn member_name(&self, structure: Id, member: usize) -> Option<String> {
        let mut names = self.globals.instructions().iter().filter(|it| it.is(Op::MemberName));
        let naming = names.find(|it| it.id(0) == structure && it.arg(1) as usize == member)?;
        Some(naming.string_arg(2).0)
    }
}

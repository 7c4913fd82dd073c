//! The instructions before the first function, with an index that is built on first use.

use std::sync::OnceLock;

use rspirv::grammar::OperandKind;
use rspirv::spirv::{
    Capability, Decoration, ExecutionModel, FunctionParameterAttribute, LinkageType, Op,
};
use smallvec::SmallVec;

use super::evaluation::ConstantValues;
use super::scalars::FlatTypes;
use super::{Id, IdMap, Instruction, enumerant_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub function: Id,
    pub name: String,
    pub model: u32,
    pub interface: Vec<Id>,
}

impl EntryPoint {
    pub fn is(&self, model: ExecutionModel) -> bool {
        self.model == model as u32
    }

    /// The execution model's name, such as `Fragment`.
    pub fn stage(&self) -> String {
        enumerant_name(OperandKind::ExecutionModel, self.model)
            .unwrap_or_else(|| format!("Model{}", self.model))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(into = "&str")]
pub enum Linkage {
    Internal,
    Export,
    Import,
    LinkOnceOdr,
}

impl Linkage {
    pub fn is_exported(self) -> bool {
        matches!(self, Self::Export | Self::LinkOnceOdr)
    }
}

impl From<Linkage> for &str {
    fn from(linkage: Linkage) -> Self {
        match linkage {
            Linkage::Internal => "internal",
            Linkage::Export => "export",
            Linkage::Import => "import",
            Linkage::LinkOnceOdr => "linkonce_odr",
        }
    }
}

/// A decoration as it applies to one id, directly or through a group.
#[derive(Clone, Copy)]
pub struct Decorated<'a> {
    pub member: Option<u32>,
    pub decoration: u32,
    pub parameters: &'a [u32],
    /// The instruction that states it; its target is the group, if there is one.
    pub instruction: &'a Instruction,
}

/// With the member that it applies to, if not to the id as a whole.
type ForMember<T> = (T, Option<u32>);

#[derive(Debug, Default)]
struct Lookup {
    definitions: IdMap<u32>,
    names: IdMap<u32>,
    /// Positions of the decorating instructions.
    decorations: IdMap<SmallVec<[ForMember<u32>; 1]>>,
    /// The decoration groups that an id is in.
    groups: IdMap<Vec<ForMember<Id>>>,
    entry_points: Vec<EntryPoint>,
    /// Each function's first place in `entry_points`.
    first_entry_points: IdMap<usize>,
}

#[derive(Debug)]
pub struct Globals {
    instructions: Vec<Instruction>,
    index: OnceLock<Lookup>,
    constant_values: OnceLock<ConstantValues>,
    flat_types: OnceLock<FlatTypes>,
}

impl Globals {
    pub fn new(instructions: Vec<Instruction>) -> Self {
        Self {
            instructions,
            index: OnceLock::new(),
            constant_values: OnceLock::new(),
            flat_types: OnceLock::new(),
        }
    }

    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    fn index(&self) -> &Lookup {
        self.index.get_or_init(|| {
            let mut index = Lookup::default();
            for (position, instruction) in (0..).zip(&self.instructions) {
                index.add(position, instruction);
            }
            index
        })
    }

    pub(super) fn constant_values(&self) -> &ConstantValues {
        self.constant_values.get_or_init(|| ConstantValues::of(&self.instructions))
    }

    pub(super) fn flat_types(&self) -> &FlatTypes {
        self.flat_types.get_or_init(|| FlatTypes::of(&self.instructions, self.constant_values()))
    }

    fn at(&self, position: u32) -> &Instruction {
        &self.instructions[position as usize]
    }

    /// The type, constant, variable or other module-scope instruction that defines an id.
    pub fn definition(&self, id: Id) -> Option<&Instruction> {
        self.index().definitions.get(&id).map(|&position| self.at(position))
    }

    /// The `OpName` of any id, local ones included.
    pub fn naming(&self, id: Id) -> Option<&Instruction> {
        self.index().names.get(&id).map(|&position| self.at(position))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.naming(id).map(|it| it.string_arg(1).0).filter(|name| !name.is_empty())
    }

    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.index().entry_points
    }

    pub fn first_entry_point(&self, function: Id) -> Option<&EntryPoint> {
        self.entry_points().get(*self.index().first_entry_points.get(&function)?)
    }

    pub fn capabilities(&self) -> impl Iterator<Item = u32> {
        self.instructions.iter().take_while(|it| it.is(Op::Capability)).map(|it| it.arg(0))
    }

    /// Whether the module states a capability; implied ones are not looked for.
    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities().any(|stated| stated == capability as u32)
    }

    fn direct_decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> {
        self.index().decorations.get(&id).into_iter().flatten().map(|&(position, member)| {
            let instruction = self.at(position);
            let at = 1 + usize::from(member.is_some());
            Decorated {
                member,
                decoration: instruction.arg(at),
                parameters: instruction.args_from(at + 1),
                instruction,
            }
        })
    }

    /// Every decoration of an id and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> {
        let groups = self.index().groups.get(&id).into_iter().flatten();
        let grouped = groups.flat_map(|&(group, member)| {
            self.direct_decorations(group).map(move |it| Decorated { member, ..it })
        });
        self.direct_decorations(id).chain(grouped)
    }

    /// The parameters of a decoration, if the id itself has it.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.find_decoration(id, decoration).map(|it| it.parameters)
    }

    fn find_decoration(&self, id: Id, decoration: Decoration) -> Option<Decorated<'_>> {
        self.decorations(id).find(|it| it.member.is_none() && it.decoration == decoration as u32)
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(parameter).any(|it| {
            it.decoration == Decoration::FuncParamAttr as u32 && it.parameters == [attribute as u32]
        })
    }

    /// The ids that have a linkage, each after the position of the instruction that says so.
    pub fn linked(&self) -> impl Iterator<Item = (usize, Id)> {
        let states_linkage = |it: &Instruction| {
            it.is(Op::Decorate) && it.arg(1) == Decoration::LinkageAttributes as u32
        };
        let stating =
            self.instructions.iter().enumerate().filter(move |(_, it)| states_linkage(it));
        stating.map(|(position, it)| (position, it.id(0)))
    }

    pub fn linkage(&self, id: Id) -> Linkage {
        let stated = self.decoration(id, Decoration::LinkageAttributes).and_then(<[u32]>::last);
        match stated.map(|&kind| LinkageType::from_u32(kind)) {
            None => Linkage::Internal,
            Some(Some(LinkageType::Import)) => Linkage::Import,
            Some(Some(LinkageType::LinkOnceODR)) => Linkage::LinkOnceOdr,
            Some(_) => Linkage::Export,
        }
    }

    pub fn linkage_name(&self, id: Id) -> Option<String> {
        self.find_decoration(id, Decoration::LinkageAttributes)
            .map(|it| it.instruction.string_arg(2).0)
    }
}

impl Lookup {
    fn add(&mut self, position: u32, instruction: &Instruction) {
        let target = instruction.id(0);
        match instruction.op() {
            Op::Name => {
                self.names.entry(target).or_insert(position);
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.decorations.entry(target).or_default().push((position, None));
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.decorations
                    .entry(target)
                    .or_default()
                    .push((position, Some(instruction.arg(1))));
            }
            Op::GroupDecorate => {
                for &id in instruction.ids_from(1) {
                    self.groups.entry(id).or_default().push((target, None));
                }
            }
            Op::GroupMemberDecorate => {
                for &[id, member] in instruction.ids_from(1).as_chunks().0 {
                    self.groups.entry(id).or_default().push((target, Some(member.word())));
                }
            }
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => {
                let at = usize::from(instruction.is(Op::ConditionalEntryPointINTEL));
                let (name, after) = instruction.string_arg(at + 2);
                self.first_entry_points
                    .entry(instruction.id(at + 1))
                    .or_insert(self.entry_points.len());
                self.entry_points.push(EntryPoint {
                    model: instruction.arg(at),
                    function: instruction.id(at + 1),
                    name,
                    interface: instruction.ids_from(after).to_vec(),
                });
            }
            _ => {
                if let Some(result) = instruction.result() {
                    self.definitions.entry(result).or_insert(position);
                }
            }
        }
    }
}

impl PartialEq for Globals {
    fn eq(&self, other: &Self) -> bool {
        self.instructions == other.instructions
    }
}

impl Eq for Globals {}

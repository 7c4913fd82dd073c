//! What another program must enable to run a module, whatever the device.

use std::collections::BTreeSet;

use ash::vk;

use super::demands;
use super::requirements::{self, Flag, Need, Source};
use crate::ir::spirv::{Capability, Decoration, Op};
use crate::ir::{Globals, IdMap, Index, Module};

/// In the specification's spelling, for a program that uses Vulkan 1.1.
#[derive(Default)]
pub struct Prerequisites {
    /// The members of `VkPhysicalDeviceFeatures`.
    pub core_features: BTreeSet<String>,
    pub other_features: BTreeSet<String>,
    pub extensions: BTreeSet<String>,
}

impl Prerequisites {
    pub fn of(module: &Module) -> Self {
        let (mut this, globals, index) = (Self::default(), &*module.globals, Index::of(module));
        for capability in globals.capabilities().filter_map(Capability::from_u32) {
            this.add(requirements::of_capability(capability));
        }
        for instruction in module.instructions() {
            if let Some((need, _)) = demands::need_of(globals, &index, instruction) {
                this.add(need);
            }
        }
        if has_scalar_layout(globals) {
            this.add_flag(requirements::SCALAR_LAYOUT);
        }
        for extension in globals.instructions().iter().filter(|it| it.is(Op::Extension)) {
            let name = extension.string_arg(0).0;
            this.add(requirements::of_extension(&name));
            let candidates = requirements::vulkan_names(&name);
            let is_met = requirements::core_since(&name) == Some(vk::API_VERSION_1_1)
                || candidates.iter().any(|candidate| this.extensions.contains(candidate));
            if !is_met {
                this.extensions.extend(candidates.into_iter().next());
            }
        }
        this
    }

    fn add(&mut self, need: Need) {
        let Need::Feature(flags) = need else { return };
        // Where any of several features will do, the instructions say which one is used.
        if flags.iter().all(|flag| flag.name == flags[0].name) {
            self.add_flag(flags[0]);
        } else {
            self.add_extensions_of(flags[0]);
        }
    }

    fn add_flag(&mut self, flag: Flag) {
        self.add_extensions_of(flag);
        match flag.source {
            Source::Version(vk::API_VERSION_1_0) => self.core_features.insert(flag.spelling()),
            _ => self.other_features.insert(flag.spelling()),
        };
    }

    fn add_extensions_of(&mut self, flag: Flag) {
        if let Source::Extensions(names) = flag.for_version(vk::API_VERSION_1_1).source {
            self.extensions.extend(names.iter().map(|&name| name.to_owned()));
        }
    }
}

/// Whether an offset or a stride breaks the base alignment of "Offset and Stride Assignment".
fn has_scalar_layout(globals: &Globals) -> bool {
    let mut alignments = IdMap::<u32>::default();
    for declared in globals.instructions() {
        let Some(id) = declared.result() else { continue };
        let of = |part| alignments.get(&part).copied().unwrap_or(1);
        let alignment = match declared.op() {
            Op::TypeInt | Op::TypeFloat => (declared.arg(0) / 8).clamp(1, 8),
            Op::TypeVector if declared.arg(1) == 2 => of(declared.id(0)).min(8) * 2,
            Op::TypeVector => of(declared.id(0)).min(8) * 4,
            Op::TypeArray | Op::TypeRuntimeArray => {
                let stride = globals.decoration(id, Decoration::ArrayStride).unwrap_or_default();
                if stride.iter().any(|stride| stride % of(declared.id(0)) != 0) {
                    return true;
                }
                of(declared.id(0))
            }
            Op::TypeStruct => {
                for (&member, layout) in declared.ids().iter().zip(globals.member_layouts(id)) {
                    let Some(offset) = layout.offset else { continue };
                    let is_misplaced = match globals.definition(member) {
                        Some(vector) if vector.is(Op::TypeVector) => {
                            let size = of(vector.id(0)) * vector.arg(1).min(4);
                            offset % 16 != 0 && offset % 16 + size > 16
                        }
                        _ => offset % of(member) != 0,
                    };
                    // A matrix whose vectors have three components pads them in any other layout.
                    let stride = layout.matrix.stride;
                    if is_misplaced || stride % 16 != 0 && !stride.is_power_of_two() {
                        return true;
                    }
                }
                declared.ids().iter().map(|&member| of(member)).max().unwrap_or(1)
            }
            _ => continue,
        };
        alignments.insert(id, alignment);
    }
    false
}

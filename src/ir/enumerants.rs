//! The names and parameters of enumerants, looked up by operand kind.

use std::cell::RefCell;
use std::rc::Rc;

use rspirv::binary::Disassemble;
use rspirv::dr;
use rspirv::grammar::opencl_debuginfo_100::ExtOperandKind as DebugKind;
use rspirv::grammar::{LogicalOperand, OperandKind};
use rspirv::spirv;
use rustc_hash::FxHashMap;

macro_rules! enumerations {
    (masks: $($mask:ident)*; values: $($value:ident)*;) => {
        fn core_name(kind: OperandKind, word: u32) -> Option<String> {
            match kind {
                $(OperandKind::$mask => spirv::$mask::from_bits(word).map(|mask| mask.disassemble()),)*
                $(OperandKind::$value => spirv::$value::from_u32(word).map(|value| format!("{value:?}")),)*
                _ => None,
            }
        }

        fn is_mask(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$mask)|*)
        }
    };
}

enumerations! {
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics
        MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands
        CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
        MatrixMultiplyAccumulateOperands TensorOperands;
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType
        FPRoundingMode FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType
        AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn Scope
        GroupOperation KernelEnqueueFlags Capability RayQueryIntersection
        RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
        CooperativeVectorMatrixLayout ComponentType;
}

/// Either part is `None` for a value that the grammar lacks.
pub struct Enumerant {
    pub name: Option<String>,
    pub parameters: Option<Vec<LogicalOperand>>,
}

/// A module repeats a few enumerants many times, and rspirv allocates on every lookup.
pub fn lookup(kind: OperandKind, word: u32) -> Rc<Enumerant> {
    thread_local!(static KNOWN: RefCell<FxHashMap<(OperandKind, u32), Rc<Enumerant>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if let Some(enumerant) = known.get(&(kind, word)) {
            return enumerant.clone();
        }
        let enumerant = Rc::new(Enumerant {
            name: enumerant_name(kind, word),
            parameters: parameters(kind, word),
        });
        if enumerant.name.is_some() {
            known.insert((kind, word), enumerant.clone());
        }
        enumerant
    })
}

/// The spelling that spirv-as reads, or `None` for a value that the grammar lacks.
pub fn enumerant_name(kind: OperandKind, word: u32) -> Option<String> {
    match kind {
        OperandKind::OpenclDebuginfo100(kind) => debug_name(kind, word),
        // Rust identifiers cannot start with a digit, so rspirv prefixes these.
        OperandKind::Dim => Some(core_name(kind, word)?.trim_start_matches("Dim").to_owned()),
        // The empty mask of these has a vendor suffix, which rspirv leaves out.
        OperandKind::CooperativeMatrixOperands if word == 0 => Some("NoneKHR".to_owned()),
        OperandKind::TensorOperands if word == 0 => Some("NoneARM".to_owned()),
        _ => core_name(kind, word),
    }
}

/// rspirv names the operand kinds of OpenCL.DebugInfo.100 but not their values.
fn debug_name(kind: DebugKind, word: u32) -> Option<String> {
    let names = match kind {
        DebugKind::DebugInfoFlags => return debug_flags(word),
        DebugKind::DebugBaseTypeAttributeEncoding => {
            "Unspecified Address Boolean Float Signed SignedChar Unsigned UnsignedChar"
        }
        DebugKind::DebugCompositeType => "Class Structure Union",
        DebugKind::DebugTypeQualifier => "ConstType VolatileType RestrictType AtomicType",
        DebugKind::DebugOperation => {
            "Deref Plus Minus PlusUconst BitPiece Swap Xderef StackValue Constu Fragment"
        }
        DebugKind::DebugImportedEntity => "ImportedModule ImportedDeclaration",
    };
    names.split(' ').nth(word as usize).map(str::to_owned)
}

fn debug_flags(word: u32) -> Option<String> {
    const BITS: &str = "IsProtected IsPrivate IsLocal IsDefinition FwdDecl Artificial Explicit \
                        Prototyped ObjectPointer StaticMember IndirectVariable LValueReference \
                        RValueReference IsOptimized IsEnumClass TypePassByValue \
                        TypePassByReference";
    if word == 0 {
        return Some("None".to_owned());
    }
    let names: Option<Vec<_>> = set_bits(word)
        .map(|bit| Some(format!("Flag{}", BITS.split(' ').nth(bit.trailing_zeros() as usize)?)))
        .collect();
    Some(names?.join("|"))
}

fn set_bits(word: u32) -> impl Iterator<Item = u32> {
    (0..32).map(|shift| 1 << shift).filter(move |bit| word & bit != 0)
}

/// The operands that follow an enumerant, or `None` if the grammar cannot tell.
fn parameters(kind: OperandKind, word: u32) -> Option<Vec<LogicalOperand>> {
    if !is_mask(kind) {
        return parameters_of_one(kind, word);
    }
    // Parameters come in the order of their bits; rspirv groups them by type if asked for several.
    set_bits(word).try_fold(Vec::new(), |mut all, bit| {
        all.extend(parameters_of_one(kind, bit)?);
        Some(all)
    })
}

fn parameters_of_one(kind: OperandKind, word: u32) -> Option<Vec<LogicalOperand>> {
    let operand: dr::Operand = match kind {
        OperandKind::ImageOperands => spirv::ImageOperands::from_bits(word)?.into(),
        OperandKind::LoopControl => spirv::LoopControl::from_bits(word)?.into(),
        OperandKind::MemoryAccess => spirv::MemoryAccess::from_bits(word)?.into(),
        OperandKind::TensorAddressingOperands => {
            spirv::TensorAddressingOperands::from_bits(word)?.into()
        }
        OperandKind::TensorOperands => spirv::TensorOperands::from_bits(word)?.into(),
        OperandKind::ExecutionMode => spirv::ExecutionMode::from_u32(word)?.into(),
        OperandKind::Decoration => spirv::Decoration::from_u32(word)?.into(),
        _ => return Some(Vec::new()),
    };
    Some(operand.additional_operands())
}

//! Compares a module's cooperative matrices with the sizes and types that a device supports. Any
//! other is undefined, and would look like a bug in the driver.

use std::fmt;

use ash::vk::{self, ComponentTypeKHR as Component};

use crate::ir::spirv::{
    CooperativeMatrixOperands as Flags, CooperativeMatrixUse as Use, Op, Scope,
};
use crate::ir::{CooperativeMatrix, Globals, Index, Instruction, Module, ScalarKind};

/// What a device supports.
pub struct Support {
    pub stages: vk::ShaderStageFlags,
    pub products: Vec<Product>,
}

/// A multiply-add of an M×K and a K×N matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Product {
    /// M, N and K.
    size: [u32; 3],
    /// Of A, B, C and the result.
    components: [Component; 4],
    saturates: bool,
    scope: u32,
}

impl Support {
    /// The device must have the extension.
    pub fn of(entry: &ash::Entry, instance: &ash::Instance, physical: vk::PhysicalDevice) -> Self {
        let mut properties = vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
        let functions = ash::khr::cooperative_matrix::Instance::new(entry, instance);
        let listed =
            unsafe { functions.get_physical_device_cooperative_matrix_properties(physical) };
        let product = |own: vk::CooperativeMatrixPropertiesKHR<'_>| Product {
            size: [own.m_size, own.n_size, own.k_size],
            components: [own.a_type, own.b_type, own.c_type, own.result_type],
            saturates: own.saturating_accumulation != 0,
            scope: own.scope.as_raw() as u32,
        };
        Self {
            stages: properties.cooperative_matrix_supported_stages,
            products: listed.unwrap_or_default().into_iter().map(product).collect(),
        }
    }

    /// The first thing that the module needs and the device lacks, in words that follow "lacks".
    pub fn lacking(&self, module: &Module, stage: vk::ShaderStageFlags) -> Option<String> {
        if !self.stages.contains(stage) {
            return Some(format!("cooperative matrices in the stage {stage:?}"));
        }
        let (globals, index) = (&*module.globals, Index::of(module));
        let mut products = module.instructions().filter_map(|own| Product::of(&index, own));
        if let Some(product) = products.find(|product| !self.products.contains(product)) {
            return Some(format!("the cooperative multiply-add {product}"));
        }
        let mut types = globals.instructions().iter().filter_map(Instruction::result);
        types.find_map(|type_id| self.lacking_type(globals, globals.cooperative_matrix(type_id)?))
    }

    fn lacking_type(&self, globals: &Globals, matrix: CooperativeMatrix) -> Option<String> {
        // Only a multiply-add says whether integers are signed.
        let either = [false, true].map(|is_signed| component(globals, matrix, is_signed));
        let has_it = |product: &Product| {
            let ([m, n, k], [a, b, c, result]) = (product.size, product.components);
            let (size, components) = match matrix.usage {
                Use::MatrixAKHR => ([m, k], [a, a]),
                Use::MatrixBKHR => ([k, n], [b, b]),
                Use::MatrixAccumulatorKHR => ([m, n], [c, result]),
            };
            size == [matrix.rows, matrix.columns]
                && product.scope == matrix.scope as u32
                && components.iter().any(|&own| either.contains(&Some(own)))
        };
        // The capability that another encoding needs is checked by itself.
        let own = either[1]?;
        if self.products.iter().any(has_it) {
            return None;
        }
        let CooperativeMatrix { rows, columns, usage, scope, .. } = matrix;
        Some(format!("a {rows}x{columns} {usage:?} of {}{}", name(own), of_scope(scope as u32)))
    }
}

/// `None` for an encoding that the runner does not know.
fn component(globals: &Globals, matrix: CooperativeMatrix, is_signed: bool) -> Option<Component> {
    Some(match (globals.scalar_kind(matrix.component), is_signed) {
        (ScalarKind::Float { width: 16 }, _) => Component::FLOAT16,
        (ScalarKind::Float { width: 32 }, _) => Component::FLOAT32,
        (ScalarKind::Float { width: 64 }, _) => Component::FLOAT64,
        (ScalarKind::Integer { width: 8, .. }, true) => Component::SINT8,
        (ScalarKind::Integer { width: 16, .. }, true) => Component::SINT16,
        (ScalarKind::Integer { width: 32, .. }, true) => Component::SINT32,
        (ScalarKind::Integer { width: 64, .. }, true) => Component::SINT64,
        (ScalarKind::Integer { width: 8, .. }, false) => Component::UINT8,
        (ScalarKind::Integer { width: 16, .. }, false) => Component::UINT16,
        (ScalarKind::Integer { width: 32, .. }, false) => Component::UINT32,
        (ScalarKind::Integer { width: 64, .. }, false) => Component::UINT64,
        _ => return None,
    })
}

fn name(component: Component) -> String {
    format!("{component:?}").to_lowercase()
}

fn of_scope(scope: u32) -> &'static str {
    if scope == Scope::Subgroup as u32 { "" } else { " in a scope other than a subgroup" }
}

impl Product {
    /// `None` unless the instruction is a multiply-add.
    fn of(index: &Index<'_>, instruction: &Instruction) -> Option<Self> {
        if !instruction.is(Op::CooperativeMatrixMulAddKHR) {
            return None;
        }
        let globals = index.globals();
        let operand =
            |position| globals.cooperative_matrix(index.type_of(instruction.id(position)));
        let [a, b, c] = [operand(0)?, operand(1)?, operand(2)?];
        let result = globals.cooperative_matrix(instruction.result_type()?)?;
        let flags = Flags::from_bits_retain(instruction.arg(3));
        Some(Self {
            size: [a.rows, b.columns, a.columns],
            components: [
                component(globals, a, flags.contains(Flags::MATRIX_A_SIGNED_COMPONENTS_KHR))?,
                component(globals, b, flags.contains(Flags::MATRIX_B_SIGNED_COMPONENTS_KHR))?,
                component(globals, c, flags.contains(Flags::MATRIX_C_SIGNED_COMPONENTS_KHR))?,
                component(
                    globals,
                    result,
                    flags.contains(Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR),
                )?,
            ],
            saturates: flags.contains(Flags::SATURATING_ACCUMULATION_KHR),
            scope: result.scope as u32,
        })
    }
}

/// Such as `16x16x16 float16 * float16 + float32`.
impl fmt::Display for Product {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([m, n, k], [a, b, c, result]) = (self.size, self.components.map(name));
        write!(out, "{m}x{n}x{k} {a} * {b} + {c}")?;
        if result != c {
            write!(out, " to {result}")?;
        }
        write!(out, "{}{}", if self.saturates { " saturating" } else { "" }, of_scope(self.scope))
    }
}

//! SPIR-V as it was read: words in, the same words out, and questions about them.
//!
//! Nothing here assumes that a module is valid. A missing operand reads as 0, or as `Id::INVALID`.
//!
//! A `Module` is its `Globals` and a list of `Function`s, and each is a list of `Instruction`s that
//! keep their words. All else, such as the `Index` of ids, the `Flow` of blocks and the
//! `SourceMap`, is worked out from those when it is asked for. A module never changes: `Editor`
//! makes the next one.
//!
//! An instruction that the grammar does not know is kept as it is.

mod calls;
mod cooperative;
pub mod debug_info;
mod demangle;
mod dominance;
mod dominators;
mod driver_settings;
mod edit;
mod effects;
mod enumerants;
mod evaluation;
mod flow;
mod function;
mod globals;
mod grammar;
mod hash;
mod id;
mod idle_shader;
mod index;
mod instruction;
mod labels;
mod legality;
mod location;
mod member_layout;
mod module;
mod operands;
mod outline;
mod print;
mod questions;
mod read;
mod scalar_kind;
mod scalars;
mod site;
mod source;
mod source_listing;
mod summary;
mod types;

pub use calls::{CallGraph, CallSite};
pub use cooperative::CooperativeMatrix;
pub use dominance::Dominance;
pub use dominators::immediate_post_dominators;
pub use driver_settings::DriverSettings;
pub use edit::{Editor, FIRST_PLACEHOLDER, OutOfIds};
pub use enumerants::enumerant_name;
pub use flow::{Block, Flow, Nesting};
pub use function::Function;
pub use globals::{EntryPoint, Globals, Linkage};
pub use grammar::ExtSet;
pub use hash::ShaderHash;
pub(crate) use id::words;
pub use id::{Id, IdMap, IdSet, Words};
pub use idle_shader::idle_shader;
pub use index::Index;
pub use instruction::{Instruction, string_bytes, string_words};
pub use location::{InlinedCode, SourceLocation};
pub use member_layout::{MatrixLayout, MemberLayout};
pub use module::{Header, ID_BOUND_LIMIT, Module};
pub use operands::{Operand, OperandClass};
pub use outline::Outline;
pub use print::{Line, Names, Printer, Token, TokenKind};
pub use read::{MODULE_SIZE_LIMIT, ReadError, has_magic};
pub use rspirv::spirv;
pub use scalar_kind::ScalarKind;
pub use scalars::{SCALAR_LIMIT, ScalarType};
pub use site::Site;
pub use source::{SourceLine, SourceMap, SourcePosition};
pub use source_listing::{SourceListing, Statement};
pub use summary::{FunctionSummary, InlineControl, summarize};

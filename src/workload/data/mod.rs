//! Typed views of the bytes in buffers and images.
//!
//! An `Item` is the bytes of one resource, and its `Shape` says where each scalar lies in them.
//! Walking the shape gives each scalar with its name, which is how values are made up, compared and
//! printed.
//!
//! These types know no Vulkan and no module. `reflect` makes the shapes.

mod format;
mod image;
mod item;
mod number;
mod picture;
mod port;
mod sampler;
mod scalar;
mod shape;
mod summary;

pub use format::Format;
pub use image::{Image, SAMPLES, View};
pub use item::{HEAP_SET, Item, Role};
pub use number::{Number, Tolerance};
pub use picture::Picture;
pub use port::{Attribute, Port, Rate};
pub use sampler::{Address, Compare, Filter, Sampler};
pub use scalar::{Kind, Scalar};
pub use shape::{Leaf, Member, Part, Repeat, RepeatedLeaf, Shape};
pub use summary::ItemSummary;

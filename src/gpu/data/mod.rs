//! Typed views of the bytes in buffers and images.

mod image;
mod item;
mod scalar;
mod shape;

pub use image::{Format, Image, Picture, View};
pub use item::{Item, ItemSummary, Role};
pub use scalar::{Kind, Scalar};
pub use shape::{Leaf, Member, Shape, Step};

//! Replaces structures in the application's chains for the length of one call.

use super::abi::{Chained, Header, Opaque};

/// The other structures of a chain cannot be copied, as their sizes are not known. So the link that
/// leads to a replaced one is changed in place, and set back when this is dropped.
#[derive(Default)]
pub struct ChainEditor {
    undo: Vec<(*mut Opaque, Opaque)>,
    added: Vec<Box<dyn std::any::Any>>,
}

impl ChainEditor {
    /// Unlinks a structure, and gives a copy of it. `head` is in the layer's own copy of a
    /// create-info, so it is not set back.
    pub unsafe fn take<T: Chained + Copy>(&mut self, head: &mut Opaque) -> Option<T> {
        let first = (*head).cast::<Header>().as_ref()?;
        if first.s_type == T::TYPE {
            return Some(*std::mem::replace(head, first.p_next).cast::<T>());
        }
        let mut link = &raw mut (*head.cast::<Header>().cast_mut()).p_next;
        loop {
            let header = (*link).cast::<Header>().cast_mut();
            if header.as_ref()?.s_type == T::TYPE {
                self.undo.push((link, link.replace((*header).p_next)));
                return Some(*header.cast::<T>());
            }
            link = &raw mut (*header).p_next;
        }
    }

    pub unsafe fn prepend<T: Chained + 'static>(&mut self, head: &mut Opaque, structure: T) {
        let structure = Box::into_raw(Box::new(structure));
        (*structure.cast::<Header>()).p_next =
            std::mem::replace(head, structure.cast_const().cast());
        self.added.push(Box::from_raw(structure));
    }
}

impl Drop for ChainEditor {
    fn drop(&mut self) {
        for (link, before) in self.undo.drain(..).rev() {
            // The application's structures outlive the call that this was made for.
            unsafe { link.write(before) };
        }
    }
}

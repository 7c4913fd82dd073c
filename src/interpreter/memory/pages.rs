//! A table that takes memory only where it is used.

use std::ops::Range;
use std::sync::Arc;

use super::allowance::{Allowance, Charge};

const PAGE: usize = 64;

#[derive(Debug)]
pub struct Pages<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    charge: Charge,
}

impl<T: Copy + Default> Pages<T> {
    pub fn new(allowance: &Arc<Allowance>) -> Self {
        Self { pages: Vec::new(), charge: Charge::new(allowance) }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        Some(&self.pages.get(index / PAGE)?.as_ref()?[index % PAGE])
    }

    #[inline]
    pub fn entry(&mut self, index: usize) -> &mut T {
        if index / PAGE >= self.pages.len() {
            self.pages.resize_with(index / PAGE + 1, || None);
        }
        let page = self.pages[index / PAGE].get_or_insert_with(|| {
            self.charge.add(size_of::<[T; PAGE]>());
            Box::new([T::default(); PAGE])
        });
        &mut page[index % PAGE]
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self.pages.iter().enumerate();
        let pages = pages.filter_map(|(number, page)| Some((number * PAGE.., page.as_ref()?)));
        pages.flat_map(|(indices, page)| indices.zip(page.iter()))
    }

    /// All entries that were ever asked for lie within this.
    pub fn extent(&self) -> Option<Range<usize>> {
        Some(self.pages.iter().position(Option::is_some)? * PAGE..self.pages.len() * PAGE)
    }

    /// Moves the entries that are in use out of another table.
    pub fn absorb(&mut self, other: &mut Self, is_used: impl Fn(&T) -> bool) {
        self.pages.resize_with(self.pages.len().max(other.pages.len()), || None);
        for (own, page) in self.pages.iter_mut().zip(other.pages.drain(..)) {
            match (own, page) {
                (_, None) => {}
                (Some(own), Some(page)) => {
                    for (own, entry) in
                        own.iter_mut().zip(page.iter()).filter(|(_, entry)| is_used(entry))
                    {
                        *own = *entry;
                    }
                }
                (own, page) => {
                    self.charge.add(size_of::<[T; PAGE]>());
                    *own = page;
                }
            }
        }
        other.clear();
    }

    pub fn clear(&mut self) {
        self.pages.clear();
        self.charge.release();
    }
}

//! Where each id of a module is defined.

use crate::diff::section::Listing;
use crate::ir::{Id, IdMap, Instruction, Module};

/// A line of one of the listings. Listing 0 stands for none, 1 is the module scope.
#[derive(Clone, Copy, Default)]
struct ListingLine {
    listing: u32,
    line: u32,
}

const FIRST_FUNCTION: usize = 2;

/// Every use is looked up here, and a hash table of a large module misses the cache each time. So
/// ids are indexed as far as the module's real size justifies, and only the rest are hashed.
pub struct Definitions<'a> {
    listings: Vec<Listing<'a>>,
    indexed: Vec<ListingLine>,
    hashed: IdMap<ListingLine>,
}

impl<'a> Definitions<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut listings = vec![Listing::default(), Listing::of_scope(module)];
        listings.extend(module.functions.iter().map(|function| Listing::of_function(function)));
        let lines: usize = listings.iter().map(|listing| listing.len()).sum();
        let mut indexed =
            vec![ListingLine::default(); (4 * lines).min(module.header.bound as usize)];
        let mut hashed = IdMap::<ListingLine>::default();
        for (listing, instructions) in (0..).zip(&listings) {
            for (line, instruction) in (0..).zip(instructions.iter()) {
                let Some(id) = instruction.result() else { continue };
                let slot = indexed
                    .get_mut(id.word() as usize)
                    .unwrap_or_else(|| hashed.entry(id).or_default());
                if slot.listing == 0 {
                    *slot = ListingLine { listing, line };
                }
            }
        }
        Self { listings, indexed, hashed }
    }

    fn place(&self, id: Id) -> Option<ListingLine> {
        let place = self.indexed.get(id.word() as usize).or_else(|| self.hashed.get(&id));
        place.copied().filter(|place| place.listing != 0)
    }

    pub fn has(&self, id: Id) -> bool {
        self.place(id).is_some()
    }

    pub fn get(&self, id: Id) -> Option<&'a Instruction> {
        self.place(id).map(|it| self.listings[it.listing as usize].at(it.line as usize))
    }

    /// The lines of the function at a position in the module.
    pub fn listing(&self, function: usize) -> Listing<'a> {
        self.listings[FIRST_FUNCTION + function]
    }

    /// The line that defines an id, if it is in the function at that position.
    pub fn line_in(&self, function: usize, id: Id) -> Option<u32> {
        self.place(id)
            .filter(|it| it.listing as usize == FIRST_FUNCTION + function)
            .map(|it| it.line)
    }
}

//! Going to another instruction and back, and opening what hides it.

use super::folds::fold_at;
use super::page::{PageLine, PageSubject};
use super::scene::Spot;
use super::viewer::{Bookmark, CursorTarget, Mode, Viewer};
use crate::diff::{Side, ViewOptions};
use crate::ir::Id;

impl Viewer {
    /// Opens a fold, goes from the diff to the listing, or from an id or a call to its definition.
    pub fn open(&mut self) -> Option<()> {
        let page = self.page.clone()?;
        if self.open_fold() {
            if self.holds_match(self.cursor.row) {
                self.search.seek_again();
            }
            self.lay_out(CursorTarget::Stay);
            return Some(());
        }
        if self.is_source() {
            let Spot { side, site } = self.spot()?;
            let (module, listing) = (page.scene.module_on(side), page.scene.listing(side)?);
            let callee = listing.last_callee(module, site)?;
            self.remember();
            return self.go_to(Spot { side, site: callee });
        }
        if self.is_listing() {
            return self.go_to_definition(self.linked_id()?);
        }
        let spot = page.scene.nearest_after(self.nearest_spot()?)?;
        self.remember();
        (self.mode, self.subject) = (Mode::Listing, page.scene.subject_of(spot));
        self.lay_out(CursorTarget::Spot(spot));
        Some(())
    }

    pub fn go_to_definition(&mut self, id: Id) -> Option<()> {
        let site = self.scene.as_ref()?.module.site_of(id)?;
        self.remember();
        self.go_to(Spot::after(site))
    }

    /// Lets [`Self::back`] return here.
    pub fn remember(&mut self) {
        let (mode, subject, cursor, link) = (self.mode, self.subject, self.cursor, self.link);
        self.trail.push(Bookmark {
            mode,
            subject,
            cursor,
            link,
            spot: self.spot(),
            now: self.values.now,
        });
    }

    /// Stays on the page if that has the instruction. Only the diff has what a step removed.
    pub fn go_to(&mut self, spot: Spot) -> Option<()> {
        let scene = self.scene.clone()?;
        let is_in_diff = scene.diff.iter().any(|it| it.section_of(spot.side, spot.site).is_some());
        if self.lists(&scene) && self.lists_source(&scene) && scene.source_line(spot).is_some() {
            self.subject = scene.subject_of(spot).or(self.subject);
            match self.page.clone().filter(|page| page.is_source) {
                Some(page) => self.land(page, CursorTarget::Spot(spot)),
                None => self.lay_out(CursorTarget::Spot(spot)),
            }
            return Some(());
        }
        // The source has no place for it.
        self.options.prefers_ir |= self.is_source();
        let shows_diff = is_in_diff && (spot.side == Side::Before || self.mode != Mode::Listing);
        let spot = if shows_diff { spot } else { scene.nearest_after(spot)? };
        self.mode = if shows_diff || scene.diff.is_none() && self.mode != Mode::Listing {
            Mode::Diff
        } else {
            Mode::Listing
        };
        self.subject = scene.subject_of(spot).or(if shows_diff { self.subject } else { None });
        self.move_to((!shows_diff).then_some(self.subject), CursorTarget::Spot(spot));
        Some(())
    }

    /// A page is laid out only if it is not the one that is shown. `listed` is `None` for the diff.
    fn move_to(&mut self, listed: Option<PageSubject>, cursor_target: CursorTarget) {
        let is_source = listed.is_some() && self.scene.iter().any(|it| self.lists_source(it));
        match self.page.clone().filter(|page| page.subject == listed && page.is_source == is_source)
        {
            Some(page) => self.land(page, cursor_target),
            None => self.lay_out(cursor_target),
        }
    }

    pub fn back(&mut self) -> Option<()> {
        let Bookmark { mode, subject, cursor, link, spot, now } = self.trail.pop()?;
        (self.mode, self.subject, self.cursor, self.link) = (mode, subject, cursor, link);
        self.values.return_to(now);
        let wanted = self.lists(self.scene.as_ref()?).then_some(subject);
        self.move_to(wanted, spot.map_or(CursorTarget::Stay, CursorTarget::Keep));
        Some(())
    }

    pub fn toggle_folds(&mut self) {
        if self.is_listing()
            && let Some(page) = self.page.as_ref()
        {
            let has_folds = page.lines.iter().any(|it| matches!(it, PageLine::Folded(_)));
            return self.options.folds.set_all(!has_folds);
        }
        let diff = &mut self.options.diff;
        diff.context =
            if diff.context != usize::MAX { usize::MAX } else { ViewOptions::default().context };
        diff.opened.clear();
    }

    /// In a listing, closes the construct at the cursor, or opens the fold there.
    pub fn fold(&mut self) -> Option<()> {
        if self.open_fold() {
            self.lay_out(CursorTarget::Stay);
            return Some(());
        }
        let (page, spot) = (self.page.clone()?, self.nearest_spot()?);
        let (function, outline) = page.outlined()?;
        let fold = fold_at(function, outline, spot.site.index as usize)?;
        self.options.folds.toggle(function.id(), fold.start);
        self.lay_out(CursorTarget::Keep(Spot::after(page.site_at(fold.start))));
        Some(())
    }
}

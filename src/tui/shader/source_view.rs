//! The code pane on the source. A line stands for one of its instructions, which the keys act on.

use super::scene::{Scene, Spot};
use super::viewer::{CursorTarget, Mode, Viewer};
use crate::diff::Side;
use crate::ir::{Site, Statement};

/// Of a line that was inlined or unrolled more often, the later copies are reached only by stepping.
const MOST_STATEMENTS: usize = 256;

impl Viewer {
    pub fn is_source(&self) -> bool {
        self.page.as_ref().is_some_and(|page| page.is_source)
    }

    /// Whether a listing would show the source.
    pub(super) fn lists_source(&self, scene: &Scene) -> bool {
        !self.options.prefers_ir && scene.source().is_some()
    }

    /// Leaves a diff for the source, unless the user has asked for the IR.
    pub(super) fn prefer_source(&mut self) {
        if self.scene.as_ref().is_some_and(|scene| self.lists_source(scene)) {
            self.set_mode(Mode::Listing);
        }
    }

    /// Keeps to the instruction under the cursor. `None` if the module has no source.
    pub fn toggle_source(&mut self) -> Option<()> {
        let (scene, spot) = (self.scene.clone()?, self.nearest_spot());
        scene.source()?;
        self.options.prefers_ir = self.is_source();
        if !self.options.prefers_ir {
            self.mode = Mode::Listing;
        }
        if spot.and_then(|spot| self.go_to(spot)).is_none() {
            self.lay_out(CursorTarget::Subject);
        }
        Some(())
    }

    /// The assignment that ran nearest to the present moment, or else any statement that did.
    fn statement_near<'a>(&self, side: Side, statements: &'a [Statement]) -> Option<&'a Statement> {
        let now = self.values.moment_on(side).map_or(0, |(_, now)| now);
        statements.iter().take(MOST_STATEMENTS).min_by_key(|statement| {
            let execution = self.values.execution(Spot { side, site: statement.result });
            let distance = execution.map(|(_, moment)| moment.abs_diff(now));
            (distance.is_none(), statement.kind, distance)
        })
    }

    pub fn spot_on(&self, line: usize) -> Option<Spot> {
        let page = self.page.as_ref()?;
        let Some((side, statements)) = page.statements(line) else { return page.spot(line) };
        let part =
            self.part.filter(|&part| line == self.cursor.row && page.line_of(part) == Some(line));
        part.or_else(|| Some(Spot { side, site: self.statement_near(side, statements)?.result }))
    }

    /// The instruction that a line stands for, on each side that it shows.
    pub fn sites_on(&self, line: usize) -> [Option<Site>; 2] {
        match &self.page {
            Some(page) if !page.is_source => page.sites(line),
            _ => {
                let spot = self.spot_on(line);
                Side::BOTH.map(|side| spot.filter(|it| it.side == side).map(|it| it.site))
            }
        }
    }

    /// The instructions of the cursor's statement, and the position of the selected one.
    pub fn parts(&self) -> Option<(Side, &[Site], usize)> {
        if !self.is_source() {
            return None;
        }
        let Spot { side, site } = self.spot()?;
        let sites = &self.scene.as_ref()?.listing(side)?.statement_of(site)?.sites;
        Some((side, sites, sites.binary_search(&site).ok()?))
    }

    pub(super) fn go_to_part(&mut self, by: isize) {
        if let Some((side, sites, position)) = self.parts() {
            let next = (position as isize + by).rem_euclid(sites.len() as isize);
            self.part = Some(Spot { side, site: sites[next as usize] });
        }
    }
}

//! The source around the cursor: the module's own, or else GLSL from spirv-cross.

use std::sync::Arc;

use super::scene::{Scene, Spot};
use crate::diff::Side;
use crate::ir::SourcePosition;
use crate::session::{Decompiled, ExternalTools};
use crate::tui::jobs::{Jobs, Waker};

enum Text {
    /// The scene has it.
    Embedded,
    Decompiled(Decompiled),
    Missing(String),
}

impl Text {
    fn of(scene: &Scene, side: Side, tools: &ExternalTools) -> Self {
        if scene.listing(side).is_some() {
            return Self::Embedded;
        }
        Decompiled::of(scene.module_on(side), tools).map_or_else(
            |error| {
                Self::Missing(format!(
                    "The module holds no source (compile it with -g), and {error:#}"
                ))
            },
            Self::Decompiled,
        )
    }
}

pub struct Excerpt {
    pub title: String,
    /// The number of the line that the instruction came from.
    pub current: u32,
    pub lines: Vec<(u32, String)>,
}

pub struct SourcePane {
    pub is_open: bool,
    scene: Option<Arc<Scene>>,
    /// For each side of the scene, once it has been looked at.
    texts: [Option<Text>; 2],
    jobs: Jobs<(Arc<Scene>, Side, Text)>,
}

impl SourcePane {
    pub fn new(waker: &Waker) -> Self {
        Self { is_open: false, scene: None, texts: [None, None], jobs: Jobs::new(waker) }
    }

    pub fn is_working(&self) -> bool {
        self.jobs.is_busy()
    }

    pub fn advance(&mut self, scene: &Arc<Scene>, side: Side, tools: &Arc<ExternalTools>) {
        if self.scene.as_ref().is_none_or(|known| !Arc::ptr_eq(known, scene)) {
            (self.scene, self.texts) = (Some(scene.clone()), [None, None]);
        }
        while let Some((made_for, side, text)) = self.jobs.next() {
            if Arc::ptr_eq(&made_for, scene) {
                self.texts[side as usize] = Some(text);
            }
        }
        if self.is_open && self.texts[side as usize].is_none() && !self.jobs.is_busy() {
            let (scene, tools) = (scene.clone(), tools.clone());
            self.jobs.spawn(move |_| {
                let text = Text::of(&scene, side, &tools);
                (scene, side, text)
            });
        }
    }

    /// The lines within some distance of an instruction's, or what to say instead.
    pub fn excerpt(&self, spot: Option<Spot>, distance: u32) -> Result<Excerpt, &str> {
        const NO_LINE: &str = "This has no source line.";
        let Spot { side, site } = spot.ok_or(NO_LINE)?;
        let around = |current: u32| {
            current.saturating_sub(distance).max(1)..=current.saturating_add(distance)
        };
        match self.texts[side as usize].as_ref().ok_or("…")? {
            Text::Missing(why) => Err(why),
            Text::Embedded => {
                let listing = self.scene.as_ref().and_then(|it| it.listing(side)).ok_or(NO_LINE)?;
                let line = listing.nearest_line(site).ok_or(NO_LINE)?;
                let position = listing.lines[line].position;
                let numbered =
                    |line| (line, listing.map.whole_line(SourcePosition { line, ..position }));
                let lines = around(position.line).map(numbered).collect();
                Ok(Excerpt { title: listing.file(line).to_owned(), current: position.line, lines })
            }
            Text::Decompiled(glsl) => {
                let current = glsl.line_of(site).ok_or(NO_LINE)? as u32 + 1;
                let numbered =
                    |number: u32| Some((number, glsl.lines.get(number as usize - 1)?.clone()));
                let lines = around(current).filter_map(numbered).collect();
                Ok(Excerpt { title: "GLSL from spirv-cross".to_owned(), current, lines })
            }
        }
    }
}

//! The resources through which a stage takes its inputs and leaves its outputs.

use std::sync::Arc;

use super::given::Given;
use super::made_up::Dice;
use super::planner::Planner;
use super::selectors::Identity;
use super::stage;
use crate::ir::Globals;
use crate::workload::data::{Attribute, Format, Image, Item, Port, Rate, Role, Scalar};
use crate::workload::error::{Result, refused};
use crate::workload::reflect::{Interface, Stage, Varying};
use crate::workload::work::Launch;

impl Planner<'_> {
    pub fn add_varying(
        &mut self,
        globals: &Globals,
        stage: Stage,
        varying: &Varying,
    ) -> Result<()> {
        let is_fragment = stage == Stage::Fragment;
        let corners = is_fragment.then(|| stage::corners(globals, varying, self.seed));
        let mut corners = corners.into_iter().flatten();
        for piece in &varying.pieces {
            let (name, port, corners) = (&piece.name, piece.port, corners.next());
            if !piece.is_needed {
                continue;
            } else if varying.is_output {
                self.add_output(name, port)?;
                continue;
            }
            let (rows, role) =
                (self.work.launch.rows(port.rate, false), Role::Input(port.attribute));
            let size = self.reserve(name, rows.saturating_mul(port.row_bytes() as u64))?;
            let identity = Identity::of_input(&varying.variable, name, port.attribute);
            let given = Given { name, entries: self.entries_selecting(&[identity]) };
            let file = given.bytes()?;
            if let Some(length) = file.as_ref().map(Vec::len).filter(|&length| length != size) {
                return Err(given
                    .error(format!("the file has {length} bytes, but {rows} values take {size}")));
            }
            let mut bytes = corners.unwrap_or_else(|| stage::table(stage, port, rows, self.seed));
            let shape = port.shape(rows);
            Dice::for_item(self.seed, role).confine(
                &shape,
                &mut bytes,
                given.ranges(),
                is_fragment,
            );
            // A stage's input gets floats only if all that is read of it is read as floats.
            let variables = std::slice::from_ref(&varying.variable);
            self.add_floats((&given, role), variables, (&shape, &mut bytes), |_| Vec::new());
            given.overlay(file, &shape, &mut bytes, true)?;
            self.add_port(
                Item { name: name.clone(), role, image: None, shape, bytes: Arc::new(bytes) },
                port,
            );
        }
        Ok(())
    }

    /// What a stage says about the vertices, primitives or workgroups that it emits.
    pub fn add_emissions(&mut self) -> Result<()> {
        let (name, attribute, width) = match self.work.launch {
            Launch::Geometry { .. } => ("strips", Attribute::Emitted, 1),
            Launch::Mesh { .. } | Launch::Task { .. } => ("counts", Attribute::Counts, 3),
            _ => return Ok(()),
        };
        self.add_output(
            name,
            Port { attribute, rate: Rate::Invocation, scalar: Scalar::WORD, width },
        )
    }

    fn add_output(&mut self, name: &str, port: Port) -> Result<()> {
        let (rows, role) = (self.work.launch.rows(port.rate, true), Role::Output(port.attribute));
        let size = self.reserve(name, rows.saturating_mul(port.row_bytes() as u64))?;
        let (name, shape, bytes) = (name.to_owned(), port.shape(rows), Arc::new(vec![0; size]));
        self.add_port(Item { name, role, image: None, shape, bytes }, port);
        Ok(())
    }

    fn add_port(&mut self, item: Item, port: Port) {
        let is_output = matches!(item.role, Role::Output(_));
        self.push(item, None, is_output);
        if let Some(it) = self.work.resources.last_mut() {
            it.port = Some(port);
        }
    }

    /// They come last, but their size is checked first, since making textures as large takes seconds.
    pub fn targets(&mut self, interface: &Interface) -> Result<Vec<Item>> {
        let Launch::Fragment { size, .. } = self.work.launch else { return Ok(Vec::new()) };
        let mut targets = Vec::new();
        for (&location, target) in &interface.targets {
            let format = Format::holding(target.scalar)
                .ok_or_else(|| refused(format!("no render target fits `{}`", target.name)))?;
            let image = Image::plane(format, size, target.channels);
            targets.push(self.target(&target.name, Role::Color { location }, image, 0.0)?);
        }
        // Without colour, depth is what shows which fragments were discarded.
        if interface.writes_depth || interface.targets.is_empty() {
            targets.push(self.target(
                "depth",
                Role::Depth,
                Image::plane(Format::DEPTH, size, 1),
                1.0,
            )?);
        }
        Ok(targets)
    }

    fn target(&mut self, name: &str, role: Role, image: Image, blank: f32) -> Result<Item> {
        let bytes = blank.to_le_bytes().repeat(self.reserve(name, image.byte_size())? / 4);
        let (name, shape) = (name.to_owned(), image.shape());
        Ok(Item { name, role, image: Some(image), shape, bytes: Arc::new(bytes) })
    }
}

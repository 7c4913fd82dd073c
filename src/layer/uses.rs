//! The uses of shaders in one command buffer: each dispatch, and each shader of each render pass.
//!
//! Nothing can be written between the draws of a render pass, so they cannot be told apart.

use std::collections::HashMap;
use std::sync::Arc;

use crate::capture::StagedCopy;
use crate::protocol::{Names, Use};
use crate::shaders::ProgramStage;

#[derive(Clone)]
pub struct RecordedUse {
    /// Absent in a render pass that another command buffer began.
    pub tag: Option<u32>,
    pub about: Use,
    /// The copy of a dispatch's resources, or why there is none although one was wanted.
    pub copy: Option<Result<Arc<StagedCopy>, String>>,
}

#[derive(Default)]
pub struct Uses {
    pub list: Vec<RecordedUse>,
    /// The tag of the latest render pass that began here.
    pub pass_tag: Option<u32>,
    pass_name: String,
    /// For each variant that the current pass has drawn with, its place in the list.
    drawn: HashMap<u32, usize>,
    pub labels: Vec<String>,
    /// Whether the latest render pass goes on in a later one, with no command allowed in between.
    pub is_suspended: bool,
    /// Whether it goes on with a suspended render pass.
    pub has_resumed: bool,
}

impl Uses {
    pub fn begin_pass(&mut self, tag: u32, name: String) {
        self.pass_tag = Some(tag);
        self.pass_name = name;
        self.drawn.clear();
    }

    fn describe(&self, variant: u32, stage: &ProgramStage, pipeline: &str) -> Use {
        let names = Names {
            labels: self.labels.clone(),
            pipeline: pipeline.to_owned(),
            shader: stage.name.clone(),
            ..Names::default()
        };
        Use { variant, commands: 1, has_log: stage.has_log, names, ..Use::default() }
    }

    pub fn draw(&mut self, stage: &ProgramStage, pipeline: &str) {
        let Some(variant) = stage.variant else { return };
        match self.drawn.get(&variant) {
            Some(&known) => self.list[known].about.merge(1, &self.labels, pipeline),
            None => self.add_draws(self.describe(variant, stage, pipeline)),
        }
    }

    fn add_draws(&mut self, mut about: Use) {
        if let Some(&known) = self.drawn.get(&about.variant) {
            let Names { labels, pipeline, .. } = &about.names;
            return self.list[known].about.merge(about.commands, labels, pipeline);
        }
        about.names.render_pass.clone_from(&self.pass_name);
        self.drawn.insert(about.variant, self.list.len());
        self.list.push(RecordedUse { tag: self.pass_tag, about, copy: None });
    }

    pub fn dispatch(
        &mut self,
        tag: u32,
        (stage, pipeline): (&ProgramStage, &str),
        workgroups: u64,
        copy: Option<Result<Arc<StagedCopy>, String>>,
    ) {
        let Some(variant) = stage.variant else { return };
        let described = self.describe(variant, stage, pipeline);
        let about = Use { workgroups, has_copy: copy.is_some(), ..described };
        self.list.push(RecordedUse { tag: Some(tag), about, copy });
    }

    /// Takes in the uses of a secondary command buffer.
    pub fn execute(&mut self, inner: Vec<RecordedUse>, inner_pass_tag: Option<u32>) {
        for mut recorded in inner {
            recorded.about.names.labels.splice(..0, self.labels.iter().cloned());
            match recorded.tag {
                Some(_) => self.list.push(recorded),
                None => self.add_draws(recorded.about),
            }
        }
        if let Some(tag) = inner_pass_tag {
            self.begin_pass(tag, String::new());
        }
    }
}

impl Use {
    /// Adds more draws. Only the names that hold for all of them stay.
    pub fn merge(&mut self, commands: u32, labels: &[String], pipeline: &str) {
        self.commands = self.commands.saturating_add(commands);
        let shared = self.names.labels.iter().zip(labels).take_while(|(own, other)| own == other);
        self.names.labels.truncate(shared.count());
        if self.names.pipeline != pipeline {
            self.names.pipeline.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_of_a_pass_are_one_use_that_keeps_only_their_common_names() {
        let stage = ProgramStage { variant: Some(3), ..ProgramStage::default() };
        let (mut uses, mut inner) = (Uses::default(), Uses::default());
        inner.labels.push("rocks".to_owned());
        inner.draw(&stage, "stone");
        uses.labels = vec!["shadows".to_owned(), "trees".to_owned()];
        uses.begin_pass(1, "depth".to_owned());
        uses.draw(&stage, "wood");
        uses.labels.pop();
        uses.execute(inner.list, None);
        uses.begin_pass(2, String::new());
        uses.draw(&stage, "wood");
        let [first, second] = &uses.list[..] else { unreachable!() };
        let Names { labels, pipeline, render_pass, .. } = &first.about.names;
        assert_eq!((first.about.commands, &labels[..]), (2, &["shadows".to_owned()][..]));
        assert_eq!((&pipeline[..], &render_pass[..]), ("", "depth"));
        assert_eq!((second.tag, &second.about.names.pipeline[..]), (Some(2), "wood"));
    }
}

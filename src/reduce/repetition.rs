//! What makes an invocation run an instruction more than once.

use smallvec::SmallVec;

use crate::ir::{CallGraph, Id, Module};
use crate::passes::code::{Dependence, flow_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repetition {
    /// The headers of the loops around it, those around its function's only call included.
    Loops(SmallVec<[Id; 2]>),
    /// Its function, or one above that, is called from several places.
    Calls,
}

impl Repetition {
    /// One for each instruction of a dependence graph.
    pub fn of_all(module: &Module, dependence: &Dependence) -> Vec<Self> {
        let mut all = vec![Self::Calls; dependence.instructions.len()];
        let graph = CallGraph::of(module);
        for id in graph.bottom_up().0.into_iter().rev() {
            let outer = match graph.sites_of(id) {
                [] => Some(Self::Loops(SmallVec::new())),
                [site] => dependence.node(site.call).map(|call| all[call].clone()),
                _ => None,
            };
            let (Some(Self::Loops(outer)), Some(start), Some(function)) =
                (outer, dependence.node(id), graph.function(id))
            else {
                continue;
            };
            let Some(code) = all.get_mut(start..start + function.code().len()) else { continue };
            code.fill(Self::Loops(outer.clone()));
            let flow = flow_of(function.code());
            let nesting = flow.nesting();
            let mut loops = vec![outer; flow.blocks.len()];
            for index in flow.structured_order() {
                let block = &flow.blocks[index];
                if let Some(header) = nesting[index].and_then(|place| place.breakable) {
                    loops[index] = loops[header].clone();
                }
                if block.continue_target.is_some() {
                    loops[index].push(block.label);
                }
                code[block.code.clone()].fill(Self::Loops(loops[index].clone()));
            }
        }
        all
    }

    /// `None` if calls repeat it.
    pub fn loops(&self) -> Option<&[Id]> {
        match self {
            Self::Loops(headers) => Some(headers),
            Self::Calls => None,
        }
    }

    pub fn depth(&self) -> Option<usize> {
        self.loops().map(<[Id]>::len)
    }

    pub fn is_once(&self) -> bool {
        self.depth() == Some(0)
    }
}

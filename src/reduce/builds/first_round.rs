//! Builds whose loops end after one round, for experiments on a value that a loop repeats.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::outputs::Outputs;
use super::pair::Pair;
use crate::ir::spirv::Op;
use crate::ir::{Dominance, Editor, Id, IdMap, Module};
use crate::judge::Result;
use crate::passes::code::flow_of;
use crate::session::CodeEdit;

/// A build in which some loops run only once, and what it then writes.
pub struct FirstRound {
    pub module: Module,
    pub outputs: Outputs,
}

/// By side and by the loops that are cut.
#[derive(Default)]
pub struct FirstRounds(BTreeMap<(usize, Vec<Id>), Option<Rc<FirstRound>>>);

impl FirstRounds {
    /// `loops` are the headers of nested loops, the outermost first.
    pub fn of(&mut self, pair: &Pair, side: usize, loops: &[Id]) -> Result<Option<Rc<FirstRound>>> {
        let key = (side, loops.to_vec());
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let whole = pair.modules()[side].clone();
        let cut = loops.iter().rev().try_fold(whole, |module, &header| {
            CodeEdit::RunOnce(vec![header]).edited(&with_results_of_round(&module, header)?).ok()
        });
        let mut round = None;
        if let Some(module) = cut
            && let Some(outputs) = pair.run(side, &module)?
        {
            round = Some(Rc::new(FirstRound { module, outputs }));
        }
        Ok(self.0.entry(key).or_insert(round).clone())
    }
}

/// `run-once` leaves a loop's phis with the values that they enter it with, so what its body adds to
/// a sum would be lost. This gives the code after the loop the values for the next round instead.
/// The module is valid again only once that step has been applied.
fn with_results_of_round(module: &Module, header: Id) -> Option<Module> {
    let position = module.site_of(header)?.function? as usize;
    let mut code = module.functions.get(position)?.code().to_vec();
    let flow = flow_of(&code);
    let dominance = Dominance::of(&flow);
    let block_of = |label: Id| flow.blocks.iter().position(|block| block.label == label);
    let header = block_of(header)?;
    let mut next_values = IdMap::default();
    for phi in code[flow.blocks[header].code.clone()].iter().filter(|own| own.is(Op::Phi)) {
        for &[value, from] in phi.ids().as_chunks().0 {
            if dominance.dominates(header, block_of(from)?) {
                next_values.insert(phi.result()?, value);
            }
        }
    }
    let merge = flow.blocks[header].merge?;
    for (index, block) in flow.blocks.iter().enumerate() {
        // A phi further on may take the loop's result without lying under its merge block.
        let is_after = dominance.dominates(merge, index) || !dominance.dominates(header, index);
        if is_after {
            for instruction in &mut code[block.code.clone()] {
                instruction.map_ids(|id| next_values.get(&id).copied().unwrap_or(id));
            }
        }
    }
    let mut editor = Editor::new(module);
    editor.set_code(position, code);
    editor.finish().ok()
}

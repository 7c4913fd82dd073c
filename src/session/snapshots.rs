//! The module after any list of steps, made on demand and kept while there is room.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ExternalTools, Step, StepError, StepFailure, apply_all, prefix_keys};
use crate::ir::{Instruction, Module};
use crate::passes::Outcome;

/// How many bytes of instructions the snapshots may hold beyond what they share.
const BUDGET: usize = 32 << 20;
/// The latest snapshots stay whatever their size, so that stepping never starts over.
const ALWAYS_KEPT: u64 = 4;

type Snapshot = Result<Arc<Outcome>, StepFailure>;

struct Cached {
    snapshot: Snapshot,
    steps: usize,
    bytes: usize,
    last_used: u64,
}

#[derive(Default)]
struct Cache {
    /// By the hash of the steps that lead to each.
    entries: FxHashMap<u64, Cached>,
    clock: u64,
}

/// Shared between threads. Undo, reordering and switching off are just other lists of steps.
pub struct Snapshots {
    input: Arc<Outcome>,
    tools: Arc<ExternalTools>,
    cache: Mutex<Cache>,
}

impl Snapshots {
    pub fn new(input: Module, tools: Arc<ExternalTools>) -> Self {
        Self {
            input: Arc::new(Outcome { module: input, notes: Vec::new() }),
            tools,
            cache: Mutex::default(),
        }
    }

    /// The module after some steps, with the notes of the last one.
    /// For a spirv-opt pass, that is one run of its stretch of passes up to it.
    pub fn after(&self, steps: &[Step]) -> Snapshot {
        let keys = prefix_keys(steps);
        let mut current = self.input.clone();
        let mut missing = Vec::new();
        let mut end = steps.len();
        while end > 0 {
            if let Some(known) = self.cache.lock().get(keys[end]) {
                current = known?;
                break;
            }
            let passes =
                steps[..end].iter().rev().take_while(|step| step.as_opt_pass().is_some()).count();
            missing.push(end - passes.max(1)..end);
            end -= passes.max(1);
        }
        for run in missing.into_iter().rev() {
            let result = apply_all(&steps[run.clone()], &current.module, &self.tools);
            let snapshot = result
                .map(Arc::new)
                .map_err(|failure| StepFailure { index: run.end - 1, ..failure });
            // Any other failure is quick to meet again, and may have been cured by then.
            if matches!(snapshot, Ok(_) | Err(StepFailure { error: StepError::Tool(_), .. })) {
                let bytes =
                    snapshot.as_ref().map_or(0, |it| unshared_bytes(&it.module, &current.module));
                self.cache.lock().insert(
                    keys[run.end],
                    Cached { snapshot: snapshot.clone(), steps: run.end, bytes, last_used: 0 },
                );
            }
            current = snapshot?;
        }
        Ok(current)
    }
}

impl Cache {
    fn get(&mut self, key: u64) -> Option<Snapshot> {
        let entry = self.entries.get_mut(&key)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some(entry.snapshot.clone())
    }

    /// Odd step counts go first, then odd multiples of two, and so on: what stays is evenly spread.
    fn insert(&mut self, key: u64, entry: Cached) {
        self.clock += 1;
        self.entries.insert(key, Cached { last_used: self.clock, ..entry });
        while self.entries.values().map(|it| it.bytes).sum::<usize>() > BUDGET {
            let old = self
                .entries
                .iter()
                .filter(|(_, it)| it.last_used + ALWAYS_KEPT <= self.clock && it.bytes > 0);
            let Some((&victim, _)) =
                old.min_by_key(|(_, it)| (it.steps.trailing_zeros(), it.last_used))
            else {
                break;
            };
            self.entries.remove(&victim);
        }
    }
}

fn unshared_bytes(module: &Module, parent: &Module) -> usize {
    let shared: FxHashSet<_> = parent.functions.iter().map(Arc::as_ptr).collect();
    let own = module
        .functions
        .iter()
        .filter(|it| !shared.contains(&Arc::as_ptr(it)))
        .map(|it| it.code().len());
    // The globals' index is about as large as they are.
    let globals = if Arc::ptr_eq(&module.globals, &parent.globals) {
        0
    } else {
        module.globals.instructions().len() * 2
    };
    (own.sum::<usize>() + globals) * size_of::<Instruction>()
        + size_of_val(module.functions.as_slice())
}

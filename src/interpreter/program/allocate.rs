//! Renumbers registers, so that values which live within one block share a few that stay cached.

use super::{Action, Program, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Unused,
    /// Set once and used before the next call or branch: its stretch of code, and its last use.
    Brief {
        stretch: usize,
        end: usize,
    },
    Lasting,
}

impl Program {
    /// `count` is the number of registers that lowering handed out.
    pub fn allocate_registers(&mut self, count: usize) {
        let lives = self.lives(count);
        let mut numbers: Vec<Register> = vec![0; count];
        let mut next = 0;
        for (number, _) in numbers.iter_mut().zip(&lives).filter(|it| *it.1 == Life::Lasting) {
            *number = next;
            next += 1;
        }
        self.first_temporary = next;
        self.constants.retain(|&(register, _)| lives[register as usize] == Life::Lasting);
        for (register, _) in &mut self.constants {
            *register = numbers[*register as usize];
        }
        for variable in self.variables.iter_mut().filter(|it| !it.registers.is_empty()) {
            let start = numbers[variable.registers.start as usize];
            variable.registers = start..start + variable.registers.len() as Register;
        }
        let mut lives = lives;
        let mut free = Vec::new();
        for (position, op) in self.ops.iter_mut().enumerate() {
            // Results take their registers before operands give theirs up, as an operation
            // across lanes writes one lane's result before it reads the next lane's operand.
            for &result in &op.results {
                if let Life::Brief { .. } = lives[result as usize] {
                    numbers[result as usize] = free.pop().unwrap_or_else(|| {
                        next += 1;
                        next - 1
                    });
                }
            }
            for register in op.results.iter_mut().chain(&mut op.operands) {
                let old = std::mem::replace(register, numbers[*register as usize]) as usize;
                if matches!(lives[old], Life::Brief { end, .. } if end == position) {
                    lives[old] = Life::Unused;
                    free.push(*register);
                }
            }
        }
        self.register_count = next as usize;
    }

    fn lives(&self, count: usize) -> Vec<Life> {
        let mut lives = vec![Life::Unused; count];
        for register in self.variables.iter().flat_map(|variable| variable.registers.clone()) {
            lives[register as usize] = Life::Lasting;
        }
        let mut stretch = 0;
        for block in &self.blocks {
            stretch += 1;
            for (op, end) in self.ops[block.ops.clone()].iter().zip(block.ops.clone()) {
                for &operand in &op.operands {
                    let life = &mut lives[operand as usize];
                    *life = match *life {
                        Life::Brief { stretch: own, .. } if own == stretch => {
                            Life::Brief { stretch, end }
                        }
                        _ => Life::Lasting,
                    };
                }
                for &result in &op.results {
                    let life = &mut lives[result as usize];
                    *life = if *life == Life::Unused {
                        Life::Brief { stretch, end }
                    } else {
                        Life::Lasting
                    };
                }
                stretch += usize::from(matches!(op.action, Action::Call(_)));
            }
        }
        lives
    }
}

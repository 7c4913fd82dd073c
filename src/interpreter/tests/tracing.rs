use super::support::{compute, config, inputs};
use crate::host::process::Cancel;
use crate::interpreter::{Location, Step, Tracer, trace};
use crate::ir::spirv::Op;
use crate::ir::{Instruction, Module};
use crate::workload::Scalar;

/// Follows invocation 1, and replaces every product by 100.
struct Log<'a> {
    module: &'a Module,
    steps: Vec<(Op, u64, Vec<Location>)>,
}

impl Tracer for Log<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        [Op::IMul, Op::IAdd, Op::Store, Op::FunctionCall].contains(&instruction.op())
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == [1, 0, 0]
    }

    fn step(&mut self, step: &mut Step<'_>) {
        let op = self.module.functions[step.site.function.unwrap() as usize].code()
            [step.site.index as usize]
            .op();
        self.steps.push((op, step.scalars[0].bits(), step.locations.to_vec()));
        if op == Op::IMul {
            step.scalars[0].adopt(100, Scalar::WORD);
        }
    }

    fn is_done(&self) -> bool {
        false
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_tracer_sees_one_invocation_and_can_replace_its_values() {
    let module = compute(
        2,
        "uint triple() { return w[gl_GlobalInvocationID.x] * 3u; }",
        "w[i] = triple() + 7u;",
    );
    let (inputs, cancel) = (inputs(&module, ""), Cancel::default());
    let mut log = Log { module: &module, steps: Vec::new() };
    let run = trace(&module, inputs.work(), &inputs.items, &config(&cancel), &mut log).unwrap();
    let values: Vec<_> = log.steps.iter().map(|(op, bits, _)| (*op, *bits)).collect();
    assert_eq!(
        values,
        [(Op::Store, 1), (Op::IMul, 3), (Op::FunctionCall, 100), (Op::IAdd, 107), (Op::Store, 107)]
    );
    assert!(matches!(log.steps[0].2[..], [Location::Variable { offset: 0, .. }]));
    assert_eq!(log.steps[4].2, [Location::Resource { resource: 0, offset: 4 }]);
    assert_eq!(run.bytes(0).unwrap()[..8], [7, 0, 0, 0, 107, 0, 0, 0]);
}

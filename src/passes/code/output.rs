//! `output-value`: a value from the middle of a shader goes straight to an output.

use super::blocks::{flow_of, is_available};
use super::buffers::Buffer;
use super::constants::{Literal, components, constant, zero};
use super::reference::CodeRef;
use super::rewriter::{Result, Rewriter, after_definition, refuse};
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Dominance, Id, Instruction, Words, words};

/// With no `store` to take it, the value goes to a new buffer.
pub fn output(rewriter: &mut Rewriter, id: Id, store: Option<CodeRef>) -> Result<()> {
    let (function, at) = rewriter.find_in_code(id)?;
    let (type_id, mut early) = (rewriter.index.type_of(id), Vec::new());
    if at == 0 || components(rewriter.globals, type_id).is_none() {
        return refuse(format!("%{id} is not a scalar or a vector"));
    }
    let after = after_definition(&rewriter.code[function], at);
    let Some(store) = store else {
        Buffer::for_writing(rewriter, type_id)?.store(rewriter, &mut early, id)?;
        rewriter.code[function].splice(after..after, early);
        return Ok(());
    };
    let ((holder, position), (_, writer)) = (rewriter.find_in_code(store)?, rewriter.find(store)?);
    let operand = match writer.op() {
        Op::Store => 1,
        Op::ImageWrite => 2,
        Op::ReturnValue => 0,
        _ => return refuse(format!("{store} is not a store, an image write or a return")),
    };
    let (wanted, mut late) = (rewriter.index.type_of(writer.id(operand)), Vec::new());
    let flow = flow_of(&rewriter.code[function]);
    let value = if holder == function && is_available(&flow, &Dominance::of(&flow), at, position) {
        convert(rewriter, &mut late, id, wanted)?
    } else {
        let initial = zero(&mut rewriter.editor, wanted)?;
        let variable = rewriter.add_global(StorageClass::Private, wanted, Some(initial));
        let converted = convert(rewriter, &mut early, id, wanted)?;
        early.push(Instruction::new(Op::Store, &words![variable, converted]));
        rewriter.emit(&mut late, Op::Load, wanted, &words![variable])
    };
    rewriter.code[holder][position].set_id(operand, value);
    let mut insertions = [(function, after, early), (holder, position, late)];
    insertions.sort_by_key(|(_, at, _)| *at);
    for (function, at, code) in insertions.into_iter().rev() {
        rewriter.code[function].splice(at..at, code);
    }
    Ok(())
}

/// A value of another type, in which a change to any component of `id` is likely to show.
fn convert(rewriter: &mut Rewriter, code: &mut Vec<Instruction>, id: Id, wanted: Id) -> Result<Id> {
    let (globals, own) = (rewriter.globals, rewriter.index.type_of(id));
    if own == wanted {
        return Ok(id);
    }
    let types = components(globals, own).zip(components(globals, wanted));
    let Some(((from, count), (to, width))) = types.filter(|(_, (to, _))| !to.is(Op::TypeBool))
    else {
        return refuse("what is stored there is not a number or a vector of numbers");
    };
    let [from_type, to_type] = [from, to].map(|it| it.result_id());
    let mut sum = None;
    for component in 0..count {
        let part = match count {
            1 => id,
            _ => rewriter.emit(code, Op::CompositeExtract, from_type, &words![id, component]),
        };
        let part = convert_scalar(rewriter, code, part, from, to)?;
        let add = if to.is(Op::TypeFloat) { Op::FAdd } else { Op::IAdd };
        sum = Some(sum.map_or(part, |sum| rewriter.emit(code, add, to_type, &words![sum, part])));
    }
    let parts = vec![sum.unwrap_or(id); width as usize];
    Ok(if width == 1 {
        parts[0]
    } else {
        rewriter.emit(code, Op::CompositeConstruct, wanted, parts.as_words())
    })
}

fn convert_scalar(
    rewriter: &mut Rewriter,
    code: &mut Vec<Instruction>,
    id: Id,
    from: &Instruction,
    to: &Instruction,
) -> Result<Id> {
    let wanted = to.result_id();
    let op = match (from.op(), to.op()) {
        _ if from == to => return Ok(id),
        (Op::TypeBool, _) => {
            let one = constant(&mut rewriter.editor, wanted, &[Literal::ONE])?;
            let choices = [id, one, zero(&mut rewriter.editor, wanted)?];
            return Ok(rewriter.emit(code, Op::Select, wanted, choices.as_words()));
        }
        (Op::TypeInt, Op::TypeFloat) if from.arg(1) == 0 => Op::ConvertUToF,
        (Op::TypeInt, Op::TypeFloat) => Op::ConvertSToF,
        (Op::TypeFloat, Op::TypeFloat) => Op::FConvert,
        _ if from.arg(0) == to.arg(0) => Op::Bitcast,
        (Op::TypeFloat, _) => Op::ConvertFToS,
        _ => Op::SConvert,
    };
    Ok(rewriter.emit(code, op, wanted, &words![id]))
}

//! Splits a binary into instructions and functions.

use std::sync::Arc;

use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::{ExtSet, Function, Globals, Header, IdMap, Instruction, Module};

const HEADER_WORDS: usize = 5;

/// The largest binary that is read, in bytes: a hundred times the OpenCL C library.
pub const MODULE_SIZE_LIMIT: u64 = 256 << 20;

/// Why some bytes are not a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is the variant's description")]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("this is {0}, not SPIR-V; {1}")]
    OtherFormat(&'static str, &'static str),
    #[error("not SPIR-V: it does not start with the magic number 0x07230203")]
    NoMagic,
    #[error("the module is larger than the limit of {} MiB", MODULE_SIZE_LIMIT >> 20)]
    TooLarge,
    #[error("damaged module: it ends after {0} bytes, inside its 20-byte header")]
    ShortHeader(usize),
    #[error(
        "damaged module: its {0} bytes are not a whole number of 32-bit words; was it cut short, \
         or saved as text?"
    )]
    PartialWord(usize),
    #[error("damaged module: the instruction at byte {0} has a word count of zero")]
    ZeroWordCount(usize),
    #[error(
        "the module is followed by zero padding, which no driver accepts; keep only its first {0} \
         bytes"
    )]
    Padded(usize),
    #[error(
        "damaged module: it is cut short in the instruction at byte {offset}, which needs \
         {needed} words and has {present}"
    )]
    Truncated { offset: usize, needed: usize, present: usize },
    #[error("not a whole module: it has no OpMemoryModel; was it cut short?")]
    NoMemoryModel,
}

/// Whether a file that starts with these bytes is a SPIR-V binary, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

fn identify_other(bytes: &[u8]) -> ReadError {
    const RECOMPILE: &str =
        "compile the HLSL with `dxc -spirv`, or take the SPIR-V that vkd3d-proton or DXVK dumps";
    let container = bytes.starts_with(b"DXBC");
    if bytes.is_empty() {
        ReadError::Empty
    } else if bytes.starts_with(b"DXIL") || container && bytes.windows(4).any(|tag| tag == b"DXIL")
    {
        ReadError::OtherFormat("a DXIL shader", RECOMPILE)
    } else if container {
        ReadError::OtherFormat("a DXBC shader", RECOMPILE)
    } else if bytes.starts_with(b"BC\xc0\xde") {
        ReadError::OtherFormat(
            "LLVM bitcode (as in bare DXIL or SPIR)",
            "translate it with llc or llvm-spirv",
        )
    } else if bytes.starts_with(b"version https://git-lfs") {
        ReadError::OtherFormat("a Git LFS pointer", "fetch the real file with `git lfs pull`")
    } else {
        ReadError::NoMagic
    }
}

impl Module {
    /// Reads a binary of either byte order. It need not be valid: only its framing must be sound,
    /// and it must have the one instruction that every module has, `OpMemoryModel`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        let module = Self::from_any_instructions(bytes)?;
        let is_whole = module.globals.instructions().iter().any(|it| it.is(Op::MemoryModel));
        if is_whole { Ok(module) } else { Err(ReadError::NoMemoryModel) }
    }

    pub(crate) fn from_any_instructions(bytes: &[u8]) -> Result<Self, ReadError> {
        if !has_magic(bytes) {
            return Err(identify_other(bytes));
        }
        if bytes.len() as u64 > MODULE_SIZE_LIMIT {
            return Err(ReadError::TooLarge);
        }
        let big_endian = bytes.starts_with(&MAGIC_NUMBER.to_be_bytes());
        let decode = |&word: &[u8; 4]| {
            if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
        };
        let (words, partial) = bytes.as_chunks();
        let header =
            words.first_chunk::<HEADER_WORDS>().ok_or(ReadError::ShortHeader(bytes.len()))?;
        let [_, version, generator, bound, schema] = header.each_ref().map(decode);
        if !partial.is_empty() {
            return Err(ReadError::PartialWord(bytes.len()));
        }
        let (mut layout, mut operands) = (Layout::default(), Vec::new());
        let mut position = HEADER_WORDS;
        while let Some(first) = words.get(position).map(decode) {
            let (needed, rest, offset) = ((first >> 16) as usize, &words[position..], position * 4);
            if needed == 0 {
                let padded = rest.iter().all(|&word| word == [0; 4]);
                return Err(if padded {
                    ReadError::Padded(offset)
                } else {
                    ReadError::ZeroWordCount(offset)
                });
            }
            let encoded = rest.get(1..needed).ok_or(ReadError::Truncated {
                offset,
                needed,
                present: rest.len(),
            })?;
            operands.clear();
            operands.extend(encoded.iter().map(decode));
            layout.add(Instruction::from_opcode(first as u16, &operands));
            position += needed;
        }
        Ok(layout.finish(Header { version, generator, bound, schema, big_endian }))
    }
}

/// Sorts instructions into globals and functions, and settles each one's context.
#[derive(Default)]
struct Layout {
    globals: Option<Vec<Instruction>>,
    functions: Vec<Arc<Function>>,
    /// The instructions outside any function since the last one ended.
    loose: Vec<Instruction>,
    /// The function being read; empty between functions.
    code: Vec<Instruction>,
    sets: IdMap<ExtSet>,
    /// Words per literal, for integer types wider than one word and for values of those types.
    wide_integers: IdMap<u8>,
}

impl Layout {
    fn add(&mut self, instruction: Instruction) {
        let instruction = self.settle_context(instruction);
        let (starts, ends) = (instruction.is(Op::Function), instruction.is(Op::FunctionEnd));
        if starts {
            self.close_function();
            self.close_globals();
        }
        if starts || !self.code.is_empty() {
            self.code.push(instruction);
        } else {
            self.loose.push(instruction);
        }
        if ends {
            self.close_function();
        }
    }

    fn settle_context(&mut self, instruction: Instruction) -> Instruction {
        if let Some(result) = instruction.result() {
            if instruction.is(Op::ExtInstImport) {
                self.sets.insert(result, ExtSet::named(&instruction.string_arg(0).0));
            } else if instruction.is(Op::TypeInt) && instruction.arg(0) > 32 {
                self.wide_integers.insert(
                    result,
                    u8::try_from(instruction.arg(0).div_ceil(32)).unwrap_or(u8::MAX),
                );
            } else if let Some(&words) =
                instruction.result_type().and_then(|id| self.wide_integers.get(&id))
            {
                self.wide_integers.insert(result, words);
            }
        }
        let context = if instruction.extension().is_some() {
            self.sets.get(&instruction.id(0)).unwrap_or(&ExtSet::UNKNOWN).0
        } else if instruction.is(Op::Switch) {
            self.wide_integers.get(&instruction.id(0)).copied().unwrap_or(1)
        } else {
            return instruction;
        };
        instruction.with_context(context)
    }

    fn close_globals(&mut self) {
        if self.globals.is_none() {
            // Line markers just before the first function describe it, and go when it goes.
            let markers = self.loose.iter().rev().take_while(|it| it.is_line()).count();
            let preamble = self.loose.split_off(self.loose.len() - markers);
            self.globals = Some(std::mem::replace(&mut self.loose, preamble));
        }
    }

    fn close_function(&mut self) {
        if !self.code.is_empty() {
            // Draining keeps the buffer for the next function and gives this one an exact fit.
            let mut code = Vec::with_capacity(self.code.len());
            code.append(&mut self.code);
            self.functions.push(Arc::new(Function::new(std::mem::take(&mut self.loose), code)));
        }
    }

    fn finish(mut self, header: Header) -> Module {
        self.close_function();
        let globals = self.globals.unwrap_or_else(|| std::mem::take(&mut self.loose));
        Module {
            header,
            globals: Arc::new(Globals::new(globals)),
            functions: self.functions,
            trailer: Arc::new(self.loose),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(body: &[u32]) -> Vec<u8> {
        [MAGIC_NUMBER, 0x10000, 0, 9, 0]
            .iter()
            .chain(body)
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }

    fn error(bytes: &[u8]) -> String {
        Module::from_bytes(bytes).unwrap_err().to_string()
    }

    #[test]
    fn other_formats_are_named() {
        assert!(error(b"").contains("empty"));
        assert!(error(b"DXBC....DXIL").contains("DXIL shader"));
        assert!(error(b"DXBC....SHEX").contains("DXBC shader"));
        assert!(error(b"version https://git-lfs.github.com/spec/v1\n").contains("git lfs pull"));
    }

    #[test]
    fn damage_is_located() {
        assert!(error(&binary(&[0x20011, 1, 0x3000e, 0])).contains("at byte 28"));
        assert!(
            error(&binary(&[0x20011, 1, 0x11, 1])).contains("byte 28 has a word count of zero")
        );
        assert!(error(&binary(&[0x20011, 1, 0, 0])).contains("first 28 bytes"));
    }

    #[test]
    fn a_module_has_a_memory_model() {
        assert!(error(&binary(&[])).contains("no OpMemoryModel"));
        assert!(error(&binary(&[0x20011, 1])).contains("no OpMemoryModel"));
        assert!(Module::from_bytes(&binary(&[0x3000e, 0, 1])).is_ok());
    }

    #[test]
    fn a_function_without_an_end_round_trips() {
        let bytes = binary(&[0x50036, 1, 2, 0, 3, 0x200f8, 4, 0x50036, 1, 5, 0, 3]);
        let module = Module::from_any_instructions(&bytes).unwrap();
        assert_eq!(module.functions.len(), 2);
        assert_eq!(module.to_bytes(), bytes);
    }
}

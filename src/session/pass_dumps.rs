//! A folder in which another compiler has written its IR after each pass.
//!
//! IGC's `ShaderDumpEnableAll` writes `OCL_asmHASH_0097_OPT_after_EarlyCSE.ll`, and LLVM's
//! `-ir-dump-directory` writes `12-HASH-module-InstCombinePass-after.ll`. Both number their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::host::files::{self, FileError, failed_to};
use crate::ir::MODULE_SIZE_LIMIT;

/// Fewer numbered files than this are no run of passes.
const FEWEST_PASSES: usize = 3;

pub struct PassDump {
    pub file: PathBuf,
    /// What its name has before the number, which tells one shader's dumps from another's.
    pub shader: String,
    pub number: u32,
    /// Such as `OPT EarlyCSE`.
    pub pass: String,
    /// The position of the dump that shows what this pass was given.
    pub previous: Option<usize>,
}

/// The dumps of each shader in turn, in the order of their passes. It is empty for any other folder.
pub fn scan(folder: &Path) -> Result<Vec<PassDump>, FileError> {
    let numbered = Regex::new(r"^(?:(.*?)_)??(\d+)[_-](.+)\.(?:ll|mir)$");
    // LLVM dumps each function by itself, and names it by a hash.
    let of_llvm = Regex::new(r"^([0-9a-f]{16}-(?:module|[a-z-]+-[0-9a-f]{16}))-(.+?)(?:-after)?$");
    let (Ok(numbered), Ok(of_llvm)) = (numbered, of_llvm) else { return Ok(Vec::new()) };
    let mut shaders = BTreeMap::<String, Vec<_>>::new();
    for entry in std::fs::read_dir(folder).map_err(failed_to("read", folder))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(parts) = numbered.captures(&name) else { continue };
        let Ok(number) = parts[2].parse::<u32>() else { continue };
        let (shader, pass) = match of_llvm.captures(&parts[3]) {
            Some(unit) => (unit[1].to_owned(), unit[2].to_owned()),
            None => (
                parts.get(1).map_or("", |it| it.as_str()).to_owned(),
                parts[3].replace("_after_", " "),
            ),
        };
        shaders.entry(shader).or_default().push((number, pass, entry.path()));
    }
    let mut dumps = Vec::new();
    for (shader, mut passes) in shaders.into_iter().filter(|(_, it)| it.len() >= FEWEST_PASSES) {
        // Of two files with one number, that of before the pass comes first.
        passes.sort_by_key(|(number, pass, _)| (*number, !pass.contains("before"), pass.clone()));
        for (position, (number, pass, file)) in passes.into_iter().enumerate() {
            let previous = (position > 0).then(|| dumps.len() - 1);
            dumps.push(PassDump { file, shader: shader.clone(), number, pass, previous });
        }
    }
    Ok(dumps)
}

impl PassDump {
    /// Metadata is most of a dump, and is numbered anew by nearly every pass.
    pub fn lines(&self, with_metadata: bool) -> Result<Vec<String>, FileError> {
        let text = files::text_of(&files::read(&self.file, MODULE_SIZE_LIMIT)?);
        let own_name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let lines =
            text.lines().filter(|line| !line.contains(&*own_name) && !line.starts_with("; ***"));
        if with_metadata {
            return Ok(lines.map(str::to_owned).collect());
        }
        let is_code = |line: &&str| {
            !line.trim().is_empty()
                && !["!", ";", "attributes #"].iter().any(|it| line.starts_with(it))
        };
        Ok(lines.filter(is_code).map(without_metadata).collect())
    }
}

/// A line of LLVM IR without its attachments, such as `, !dbg !12`, and its attribute group.
fn without_metadata(line: &str) -> String {
    let is_numbered = |word: &str, sign| {
        word.strip_prefix(sign).is_some_and(|it| it.trim_end_matches(',').parse::<u32>().is_ok())
    };
    let mut words = Vec::from_iter(line.split(' '));
    let brace = words.pop_if(|last| *last == "{");
    loop {
        match words[..] {
            [.., kind, node] if kind.starts_with('!') && is_numbered(node, '!') => {
                words.truncate(words.len() - 2)
            }
            [.., group] if is_numbered(group, '#') => words.truncate(words.len() - 1),
            _ => break,
        }
    }
    let code = words.join(" ");
    let is_cut = code.len() + brace.map_or(0, |_| 2) < line.len();
    let code = if is_cut { code.trim_end_matches(',') } else { &code };
    format!("{code}{}", brace.map_or("", |_| " {"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attachments_go_and_operands_stay() {
        let lines = [
            (
                "  %0 = load float, ptr %p, align 4, !dbg !12, !tbaa !3",
                "  %0 = load float, ptr %p, align 4",
            ),
            ("define void @k(i32 %n) #0 !kernel_arg_type !5 {", "define void @k(i32 %n) {"),
            ("  call void @f(metadata !7) #4", "  call void @f(metadata !7)"),
            ("    i32 1, label %one,", "    i32 1, label %one,"),
        ];
        for (line, code) in lines {
            assert_eq!(without_metadata(line), code);
        }
    }

    #[test]
    fn the_names_of_igc_and_of_llvm_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let mut names =
            vec!["OCL_asm12_simd32_entry_0001.visa.ll".to_owned(), "OCL_asm12.spv".to_owned()];
        for number in [9, 10, 11] {
            names.push(format!("OCL_asm12_{number:04}_OPT_after_Pass_{number}.ll"));
            names.push(format!(
                "{number}-0123456789abcdef-function-0123456789abcdef-SROAPass-after.ll"
            ));
        }
        names.iter().for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
        let dumps = scan(folder.path()).unwrap();
        let seen = Vec::from_iter(dumps.iter().map(|it| (it.number, &it.pass[..], it.previous)));
        assert_eq!(seen[..2], [(9, "SROAPass", None), (10, "SROAPass", Some(0))]);
        assert_eq!(
            seen[3..],
            [(9, "OPT Pass_9", None), (10, "OPT Pass_10", Some(3)), (11, "OPT Pass_11", Some(4))]
        );
    }
}

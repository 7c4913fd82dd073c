//! A folder in which another compiler has written its IR after each pass.
//!
//! IGC's `ShaderDumpEnableAll` writes `OCL_asmHASH_0097_OPT_after_EarlyCSE.ll`, and LLVM's
//! `-ir-dump-directory` writes `12-HASH-module-InstCombinePass-after.ll`. Both number their files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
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
    /// A pass on a loop or on some functions dumps only those.
    pub is_partial: bool,
    /// The position of the last whole dump before it.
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
        let (has_modules, mut previous) = (holds_module(&passes[0].2), None);
        for (number, pass, file) in passes {
            let is_partial = has_modules && !holds_module(&file);
            dumps.push(PassDump {
                file,
                shader: shader.clone(),
                number,
                pass,
                is_partial,
                previous,
            });
            if !is_partial {
                previous = Some(dumps.len() - 1);
            }
        }
    }
    Ok(dumps)
}

fn holds_module(file: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = File::open(file).and_then(|it| it.take(1024).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).lines().any(|line| line.starts_with("target "))
}

/// The lines before a pass and after it. The first dump of a shader stands for both.
pub fn sides(
    dumps: &[PassDump],
    position: usize,
    with_metadata: bool,
) -> Result<[Vec<String>; 2], FileError> {
    let dump = &dumps[position];
    let (before, after) = (
        dumps[dump.previous.unwrap_or(position)].lines(with_metadata)?,
        dump.lines(with_metadata)?,
    );
    Ok([if dump.is_partial { same_part(&before, &after) } else { before }, after])
}

/// The functions of a whole module that a partial dump has, or else the blocks that it has.
fn same_part(whole: &[String], part: &[String]) -> Vec<String> {
    let name =
        |line: &String| Some(line.strip_prefix("define ")?.split(['@', '(']).nth(1)?.to_owned());
    let label =
        |line: &String| Some(line.split_once(':')?.0.to_owned()).filter(|it| !it.contains(' '));
    let chunks = whole.split_inclusive(|line| line == "}");
    let functions =
        chunks.filter_map(|it| Some(&it[it.iter().position(|line| name(line).is_some())?..]));
    let (names, labels) = (
        Vec::from_iter(part.iter().filter_map(name)),
        Vec::from_iter(part.iter().filter_map(label)),
    );
    if !names.is_empty() {
        return functions
            .filter(|it| name(&it[0]).is_some_and(|it| names.contains(&it)))
            .flatten()
            .cloned()
            .collect();
    }
    let is_dumped = |line: &String| label(line).is_some_and(|it| labels.contains(&it));
    let holder =
        functions.max_by_key(|function| function.iter().filter(|line| is_dumped(line)).count());
    let blocks =
        holder.unwrap_or_default().chunk_by(|_, next| label(next).is_none() && next != "}");
    blocks.filter(|block| is_dumped(&block[0])).flatten().cloned().collect()
}

impl PassDump {
    /// Metadata is most of a dump, and is numbered anew by nearly every pass.
    fn lines(&self, with_metadata: bool) -> Result<Vec<String>, FileError> {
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
    fn a_partial_dump_is_held_against_the_same_part() {
        let lines = |text: &str| Vec::from_iter(text.split('|').map(str::to_owned));
        let whole = lines(
            "target x|define void @f() {|entry:|  a|}|define void @g() {|entry:|  b|loop:|  c|end:|  d|}",
        );
        assert_eq!(
            same_part(&whole, &lines("entry:|  b|loop:|  e")),
            lines("entry:|  b|loop:|  c")
        );
        assert_eq!(
            same_part(&whole, &lines("define void @f() {|}")),
            lines("define void @f() {|entry:|  a|}")
        );
        assert!(same_part(&whole, &[]).is_empty());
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
        for name in names.iter() {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let dumps = scan(folder.path()).unwrap();
        let seen = Vec::from_iter(dumps.iter().map(|it| (it.number, &it.pass[..], it.previous)));
        assert_eq!(seen[..2], [(9, "SROAPass", None), (10, "SROAPass", Some(0))]);
        assert_eq!(
            seen[3..],
            [(9, "OPT Pass_9", None), (10, "OPT Pass_10", Some(3)), (11, "OPT Pass_11", Some(4))]
        );
    }
}

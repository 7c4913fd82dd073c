//! Reads the lines of an Options.txt as they were meant, and says where IGC would not.

use super::keys::{IgcKey, KEYS, Value};
use super::{Scope, Setting};
use crate::host::wording::nearest;
use crate::session::options::mistake::OptionsText;
use crate::session::options::rule::parse_hash_range;
use crate::session::options::{FilePosition, Mistake};

const SCOPES: [&str; 5] = ["hash", "asmhash", "psohash", "pipelinehash", "entry_point"];
/// A file of nothing but mistakes must not flood the terminal.
const MOST_WARNINGS: usize = 200;
const MOST_TYPOS: usize = 2;

fn scope_of(line: &str) -> Option<(&'static str, &str)> {
    let (head, list) = line.split_once(':')?;
    Some((SCOPES.into_iter().find(|name| head.trim().eq_ignore_ascii_case(name))?, list))
}

fn assignment_of(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').filter(|(key, _)| {
        !key.trim().is_empty()
            && key.trim().chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    })
}

/// Told by content, since the file may have any name.
pub fn is_options_txt(text: &str) -> bool {
    let is_yaml = |line: &str| {
        let line = line.trim_start().to_ascii_lowercase();
        ["steps:", "rules:", "pipeline:", "run:", "version:", "{"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    !text.lines().any(is_yaml)
        && text.lines().any(|line| scope_of(line).or(assignment_of(line)).is_some())
}

#[derive(Default)]
struct Reader {
    scope: Scope,
    settings: Vec<Setting>,
    line: usize,
    warnings: Vec<(usize, String)>,
}

/// The settings, and the warnings.
pub fn read(source: &OptionsText) -> Result<(Vec<Setting>, Vec<String>), Mistake> {
    let mut reader = Reader::default();
    if let Some(position) = source.text.split('\n').position(|line| line.ends_with('\r')) {
        reader.warnings.push((
            position + 1,
            "lines end in CRLF, so IGC would ignore the flags and entry points on them; save with \
             LF"
            .to_owned(),
        ));
    }
    for (number, line) in (1..).zip(source.text.lines()) {
        reader.line = number;
        reader
            .read_line(line)
            .map_err(|message| source.mistake(&FilePosition::Line(number), message))?;
    }
    let file = source.file.display();
    let mut warnings: Vec<_> = reader
        .warnings
        .iter()
        .take(MOST_WARNINGS)
        .map(|(line, text)| format!("{file}, line {line}: {text}"))
        .collect();
    if reader.settings.is_empty() {
        warnings.push(format!("{file} sets no key that spvsect acts on, so it changes nothing"));
    }
    Ok((reader.settings, warnings))
}

impl Reader {
    fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push((self.line, text.into()));
    }

    fn read_line(&mut self, whole: &str) -> Result<(), String> {
        if whole.trim().is_empty()
            || whole.trim_start().starts_with('#')
            || whole.trim_start().starts_with("//")
        {
            return Ok(());
        }
        let line = [" #", "\t#", " //"]
            .into_iter()
            .filter_map(|mark| whole.find(mark))
            .min()
            .map_or(whole, |at| whole[..at].trim_end());
        if line != whole {
            self.warn(
                "IGC has no trailing comments, and would misread this line; move the comment to \
                 its own line",
            );
        }
        match (scope_of(line), assignment_of(line)) {
            (Some((name, list)), _) => self.read_scope(line, name, list),
            (None, Some(_)) => self.read_assignments(line),
            (None, None) => {
                self.warn(
                    "this is neither a scope such as `hash:…` nor `Key=Value`, so it is skipped, \
                     as IGC skips it",
                );
                Ok(())
            }
        }
    }

    fn read_scope(&mut self, line: &str, name: &str, list: &str) -> Result<(), String> {
        if !line.starts_with(name) || line.contains(char::is_whitespace) {
            self.warn(format!(
                "IGC would misread this line: it wants `{name}:` in lower case, and no spaces"
            ));
        }
        let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
        match name {
            "entry_point" => self.scope.entry_points = Some(items.map(str::to_owned).collect()),
            "hash" | "asmhash" => {
                let ranges: Vec<_> = items.map(parse_hash_range).collect::<Result<_, _>>()?;
                if ranges.iter().any(|range| range.is_empty()) {
                    self.warn(
                        "a reversed range matches nothing, here as in IGC; put the lower hash \
                         first",
                    );
                }
                self.scope.hashes = Some(ranges.into());
            }
            _ => {
                self.warn(format!(
                    "a `{name}` comes from the driver and cannot be derived from a module, so it \
                     matches nothing here"
                ));
                self.scope.hashes = Some([].into());
            }
        }
        Ok(())
    }

    fn read_assignments(&mut self, line: &str) -> Result<(), String> {
        let mut assignments: Vec<String> = Vec::new();
        for part in line.split(',') {
            match assignments.last_mut() {
                Some(last) if assignment_of(part).is_none() => last.extend([",", part]),
                _ => assignments.push(part.to_owned()),
            }
        }
        if assignments.len() > 1 {
            self.warn("IGC reads only the first key of a line; put each on its own");
        }
        assignments
            .iter()
            .filter_map(|it| assignment_of(it))
            .try_for_each(|(key, value)| self.read_assignment(key, value))
    }

    fn read_assignment(&mut self, typed: &str, raw_value: &str) -> Result<(), String> {
        let bare = typed.trim().trim_start_matches("IGC_");
        let Some(&(name, key, kind)) =
            KEYS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(bare))
        else {
            let nearest = nearest(bare, KEYS.iter().map(|(name, ..)| *name), 1).concat();
            if is_mistyped(bare, &nearest) {
                return Err(format!("there is no key `{bare}`; did you mean `{nearest}`?"));
            }
            self.warn(format!("the key `{bare}` means nothing for SPIR-V, and is skipped"));
            return Ok(());
        };
        let text = raw_value.trim().trim_end_matches([',', ';']).trim_matches('"');
        if text.is_empty() {
            self.warn(format!("`{name}` has no value, so it is skipped, as IGC skips it"));
            return Ok(());
        }
        if typed != name || raw_value.trim().trim_matches('"') != raw_value {
            self.warn(format!(
                "IGC would ignore or misread this line; it wants exactly `{name}={text}`, with no \
                 spaces"
            ));
        }
        let (value, difference) =
            kind.parse(raw_value.trim()).map_err(|message| format!("{name}: {message}"))?;
        difference.into_iter().chain(limitation(key, &value)?).for_each(|text| self.warn(text));
        if self.scope.is_unset() {
            self.warn(format!(
                "`{name}` stands before any scope, so IGC would ignore it; here it applies to \
                 every shader, as after `hash:0-ffffffffffffffff`"
            ));
        }
        self.settings.push(Setting { scope: self.scope.clone(), key, value, line: self.line });
        Ok(())
    }
}

/// IGC has a thousand more keys, and some are one of ours with a further word.
fn is_mistyped(typed: &str, known: &str) -> bool {
    let has_further_word = typed
        .strip_prefix(known)
        .is_some_and(|rest| rest.starts_with(|it: char| !it.is_ascii_lowercase()));
    let distance = strsim::osa_distance(&typed.to_lowercase(), &known.to_lowercase());
    distance <= MOST_TYPOS && !has_further_word
}

/// What spvsect will not do for a key. A shared file must not choose where anything is written.
fn limitation(key: IgcKey, value: &Value) -> Result<Option<&'static str>, String> {
    Ok(match (key, value) {
        (IgcKey::DumpToCustomDir, _) | (IgcKey::DumpToCurrentDir, Value::Number(1)) => {
            Some("an options file cannot choose where to write; pass --dump DIR")
        }
        (IgcKey::SelectiveFunctionControl, Value::Number(2)) => {
            Some("an options file cannot write the function list; `spvsect list` prints it")
        }
        (IgcKey::FunctionControl, Value::Number(..0 | 5..)) => {
            return Err(
                "FunctionControl is 0 (default), 1 (inline), or 2 to 4 (keep the calls)".to_owned()
            );
        }
        _ => None,
    })
}

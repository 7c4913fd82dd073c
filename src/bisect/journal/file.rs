//! The journal holds one JSON record a line. A record that a crash cut short is passed over.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::host::digest::Digest;
use crate::host::files::{self, failed_to};
use crate::host::shutdown;
use crate::host::system::{disk, own_process};
use crate::judge::{Observation, Result, abort};

pub const FILE_NAME: &str = "journal.jsonl";
const VERSION: u32 = 2;
/// A hunt may be killed once or twice for reasons of its own, and most likely in its slowest probe.
const DEATHS_BY_CHANCE: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JudgeRun {
    pub observation: Observation,
    /// How many repetitions it took, or for a good one how many agree.
    #[serde(rename = "runs")]
    pub repetitions: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
enum Record {
    Journal {
        version: u32,
    },
    /// A judge is about to run. `boot` tells a later reader whether the machine has restarted.
    Started {
        key: Digest,
        boot: String,
    },
    /// One more observation of a candidate.
    Observed {
        key: Digest,
        #[serde(flatten)]
        run: JudgeRun,
    },
    /// Version 1's: the only observation of a candidate.
    Verdict {
        key: Digest,
        #[serde(flatten)]
        run: JudgeRun,
    },
    Retracted {
        key: Digest,
    },
    /// The judges that had started were ended on purpose.
    Interrupted,
    /// They were not: the hunt died, and perhaps the machine with it.
    Died {
        with_machine: bool,
    },
    Finished,
    /// Version 1's record of a pipeline's output, which is simply made again.
    Processed {},
}

#[derive(Default)]
struct Contents {
    runs: FxHashMap<Digest, Vec<JudgeRun>>,
    /// The judges that are running, or were when the last hunt died, with the boot they started in.
    under_way: FxHashMap<Digest, String>,
    /// How often a hunt died while it judged each candidate, and nothing else.
    deaths: FxHashMap<Digest, usize>,
    is_finished: bool,
    has_version_1: bool,
    died_in_parallel: bool,
}

impl Contents {
    fn add(&mut self, record: Record) {
        self.is_finished = matches!(record, Record::Finished);
        match record {
            Record::Started { key, boot } => _ = self.under_way.insert(key, boot),
            Record::Observed { key, run } => {
                self.under_way.remove(&key);
                self.deaths.remove(&key);
                self.runs.entry(key).or_default().push(run);
            }
            Record::Verdict { key, run } => {
                self.under_way.remove(&key);
                self.runs.insert(key, vec![run]);
            }
            Record::Retracted { key } => _ = self.runs.remove(&key),
            Record::Interrupted => self.under_way.clear(),
            Record::Died { with_machine } => {
                match &self.under_way.drain().collect::<Vec<_>>()[..] {
                    [(key, _)] => {
                        *self.deaths.entry(key.clone()).or_default() +=
                            if with_machine { DEATHS_BY_CHANCE + 1 } else { 1 }
                    }
                    _ => self.died_in_parallel = true,
                }
            }
            Record::Finished => {
                (self.under_way, self.deaths, self.died_in_parallel) = Default::default()
            }
            Record::Journal { version } => self.has_version_1 |= version == 1,
            Record::Processed {} => {}
        }
    }
}

/// Shared between threads. The default keeps nothing on disk.
#[derive(Default)]
pub struct Journal {
    file: Option<(PathBuf, Arc<File>)>,
    contents: Mutex<Contents>,
    boot: String,
    /// Whether the hunt that last wrote to it came to an end.
    pub was_finished: bool,
}

fn line_of(record: &Record) -> String {
    serde_json::to_string(record).unwrap_or_default() + "\n"
}

fn read(bytes: &[u8], path: &Path) -> Result<Contents> {
    let lines = bytes.split(|&byte| byte == b'\n');
    let mut records = lines.filter_map(|line| serde_json::from_slice(line).ok()).peekable();
    let path = path.display();
    match records.peek() {
        Some(Record::Journal { version: 1..=VERSION }) => {}
        Some(Record::Journal { version }) => {
            return abort(format!(
                "{path} has format version {version}, which needs a newer spvsect; --fresh \
                 discards it"
            ));
        }
        _ => {
            return abort(format!(
                "{path} is not a bisect's journal; choose another folder with -o, or overwrite it \
                 with --fresh"
            ));
        }
    }
    let mut contents = Contents::default();
    records.for_each(|record| contents.add(record));
    Ok(contents)
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some((_, file)) = &self.file {
            disk::unlock(file);
        }
    }
}

impl Journal {
    pub fn open(folder: &Path, fresh: bool) -> Result<Self> {
        files::create_folder(folder)?;
        let path = folder.join(FILE_NAME);
        let Some(file) = files::open_as_sole_writer(&path)?.map(Arc::new) else {
            return abort(format!(
                "another bisect is writing to {}; wait for it, or choose another folder with -o",
                folder.display()
            ));
        };
        let bytes = if fresh { Vec::new() } else { files::read(&path, 1 << 30)? };
        let contents = if bytes.is_empty() { Contents::default() } else { read(&bytes, &path)? };
        let boot = own_process::boot_id();
        let death = (!contents.under_way.is_empty()).then(|| Record::Died {
            with_machine: contents.under_way.values().any(|earlier| *earlier != boot),
        });
        let on_signal = Arc::downgrade(&file);
        let journal = Self {
            file: Some((path, file)),
            was_finished: contents.is_finished,
            contents: Mutex::new(contents),
            boot,
        };
        match bytes.last() {
            None => journal.clear()?,
            Some(b'\n') => {}
            Some(_) => journal.with_file(|mut file| file.write_all(b"\n"))?,
        }
        death.map(|record| journal.add(record)).transpose()?;
        // There may be no memory to make it from when it is needed.
        let line = line_of(&Record::Interrupted);
        shutdown::on_signal(move || {
            _ = on_signal.upgrade().map(|file| (&*file).write_all(line.as_bytes()));
        });
        Ok(journal)
    }

    fn with_file(&self, action: impl FnOnce(&File) -> std::io::Result<()>) -> Result<()> {
        let Some((path, file)) = &self.file else { return Ok(()) };
        Ok(action(file).map_err(failed_to("write", path))?)
    }

    fn add(&self, record: Record) -> Result<()> {
        let mut contents = self.contents.lock();
        self.with_file(|mut file| file.write_all(line_of(&record).as_bytes()))?;
        contents.add(record);
        Ok(())
    }

    pub fn clear(&self) -> Result<()> {
        let mut contents = self.contents.lock();
        *contents = Contents::default();
        self.with_file(|mut file| {
            file.set_len(0)?;
            file.rewind()?;
            file.write_all(line_of(&Record::Journal { version: VERSION }).as_bytes())
        })
    }

    pub fn is_empty(&self) -> bool {
        self.contents.lock().runs.is_empty()
    }

    /// Whether several judges were running when this hunt died, so that none can be blamed.
    pub fn died_in_parallel(&self) -> bool {
        self.contents.lock().died_in_parallel
    }

    pub fn runs(&self, key: &Digest) -> Vec<JudgeRun> {
        self.contents.lock().runs.get(key).cloned().unwrap_or_default()
    }

    /// Moves what version 1 knew of a candidate to its present key.
    pub fn migrate(&self, key: &Digest, old_key: impl FnOnce() -> Option<Digest>) -> Result<()> {
        let has_version_1 = self.contents.lock().has_version_1;
        let Some(old_key) = has_version_1.then(old_key).flatten() else { return Ok(()) };
        {
            let deaths = &mut self.contents.lock().deaths;
            deaths.get(&old_key).copied().map(|count| deaths.insert(key.clone(), count));
        }
        let Some(run) = self.runs(&old_key).pop() else { return Ok(()) };
        self.record(key, run)?;
        self.retract(&old_key)
    }

    /// Whether judging this has taken the machine down, or keeps ending the hunt. It is forgotten
    /// when the hunt finishes, since it was never seen to be the candidate's doing.
    pub fn is_fatal(&self, key: &Digest) -> bool {
        self.contents.lock().deaths.get(key).is_some_and(|&count| count > DEATHS_BY_CHANCE)
    }

    /// On the disk before the judge runs, since that may be the last thing that the machine does.
    pub fn start(&self, key: &Digest) -> Result<()> {
        self.add(Record::Started { key: key.clone(), boot: self.boot.clone() })?;
        self.with_file(File::sync_data)
    }

    pub fn record(&self, key: &Digest, run: JudgeRun) -> Result<()> {
        self.add(Record::Observed { key: key.clone(), run })
    }

    pub fn retract(&self, key: &Digest) -> Result<()> {
        self.add(Record::Retracted { key: key.clone() })
    }

    pub fn interrupt(&self) -> Result<()> {
        self.add(Record::Interrupted)
    }

    pub fn finish(&self) -> Result<()> {
        self.add(Record::Finished)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::{Signature, Symptom};

    /// Written by format version 1, and cut short in its last record.
    const VERSION_1: &str = r#"{"record":"journal","version":1}
{"record":"processed","key":"p","result":{"Ok":"hash"}}
{"record":"processed","key":"q","result":{"Err":{"skip":"invalid"}}}
{"record":"started","key":"a","boot":"earlier"}
{"record":"verdict","key":"a","observation":{"bad":{"symptom":"wrong-result","in_pipeline":false,"signature":"","detail":"x"}},"runs":2}
{"record":"verdict","key":"b","observation":"good","runs":1}
{"record":"retracted","key":"b"}
{"record":"verdict","key":"e","observation":{"unsteady":"racy"},"runs":1}
{"record":"started","key":"c","boot":"earlier"}
{"record":"interrupted"}
{"record":"started","key":"d","boot":"earlier"}
{"record":"verdict","key":"d","obs"#;

    fn key(name: &str) -> Digest {
        serde_json::from_value(name.into()).unwrap()
    }

    #[test]
    fn a_version_1_journal_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE_NAME), VERSION_1).unwrap();
        let journal = Journal::open(folder.path(), false).unwrap();
        for name in ["a", "b", "c", "d", "e"] {
            journal.migrate(&key(&name.to_uppercase()), || Some(key(name))).unwrap();
        }
        assert!(!journal.is_fatal(&key("C")) && journal.is_fatal(&key("D")));
        drop(journal);
        let journal = Journal::open(folder.path(), false).unwrap();
        let seen = |name| journal.runs(&key(name)).pop().map(|run| run.observation);
        let wrong = Observation::bad(Symptom::WrongResult, Signature::Unknown, "x");
        assert_eq!((seen("A"), seen("B")), (Some(wrong), None));
        assert_eq!(seen("E"), Some(Observation::Undetermined("racy".to_owned())));
    }

    #[test]
    fn only_a_third_death_is_blamed_on_the_candidate_and_only_in_that_hunt() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Journal::open(folder.path(), false).unwrap();
        for _ in 0..3 {
            let journal = open();
            journal.start(&key("slow")).unwrap();
            journal.start(&key("slow")).unwrap();
            assert!(!journal.is_fatal(&key("slow")));
        }
        assert!(open().is_fatal(&key("slow")));
        open().finish().unwrap();
        assert!(!open().is_fatal(&key("slow")));
    }
}

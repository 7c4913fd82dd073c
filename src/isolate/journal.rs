//! Verdicts by content, written down as they come so that a hunt can be resumed.
//!
//! The file holds one JSON record a line. A record that was cut short by a crash is passed over.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Result, abort};
use crate::host::files::{self, failed_to};
use crate::host::shutdown;
use crate::judge::{Failure, Observation, Symptom};

pub const FILE_NAME: &str = "journal.jsonl";
const VERSION: u32 = 1;

/// The hash of everything that a verdict depends on.
pub type Key = String;

pub fn key(parts: &[&[u8]]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub observation: Observation,
    /// How many runs it took, or for a good verdict how many agree.
    pub runs: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
enum Record {
    Journal {
        version: u32,
    },
    /// A judge is about to run. `boot` tells a later reader whether the machine has restarted.
    Started {
        key: Key,
        boot: String,
    },
    Verdict {
        key: Key,
        #[serde(flatten)]
        entry: Entry,
    },
    /// A pipeline gave a valid module with this hash, or this failure.
    Processed {
        key: Key,
        result: std::result::Result<Key, Observation>,
    },
    Retracted {
        key: Key,
    },
    /// The judges that had started were ended on purpose.
    Interrupted,
    Finished,
}

#[derive(Default)]
struct Contents {
    verdicts: FxHashMap<Key, Entry>,
    processed: FxHashMap<Key, std::result::Result<Key, Observation>>,
    /// For each judge that never came back, the boots in which it was started.
    unfinished: FxHashMap<Key, Vec<String>>,
    is_finished: bool,
}

impl Contents {
    fn add(&mut self, record: Record) {
        self.is_finished = matches!(record, Record::Finished);
        match record {
            Record::Started { key, boot } => self.unfinished.entry(key).or_default().push(boot),
            Record::Verdict { key, entry } => {
                self.unfinished.remove(&key);
                self.verdicts.insert(key, entry);
            }
            Record::Processed { key, result } => _ = self.processed.insert(key, result),
            Record::Retracted { key } => _ = self.verdicts.remove(&key),
            Record::Interrupted | Record::Finished => self.unfinished.clear(),
            Record::Journal { .. } => {}
        }
    }
}

/// Shared between threads.
pub struct Journal {
    path: PathBuf,
    file: Arc<File>,
    contents: Mutex<Contents>,
    boot: String,
    /// Whether the hunt that last wrote to it came to an end.
    pub was_finished: bool,
    /// Whether several judges were running when an earlier hunt died.
    pub died_in_parallel: bool,
}

fn line_of(record: &Record) -> String {
    serde_json::to_string(record).unwrap_or_default() + "\n"
}

impl Journal {
    pub fn open(folder: &Path, fresh: bool) -> Result<Self> {
        files::create_folder(folder)?;
        let path = folder.join(FILE_NAME);
        let file = Arc::new(
            File::options()
                .create(true)
                .append(true)
                .open(&path)
                .map_err(failed_to("write", &path))?,
        );
        if rustix::fs::flock(&*file, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            return abort(format!(
                "another bisect is writing to {}; wait for it, or choose another folder with -o",
                folder.display()
            ));
        }
        let bytes = files::read(&path, 1 << 30)?;
        let mut records = bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        match records.next() {
            Some(Record::Journal { version: VERSION }) => {}
            Some(Record::Journal { version }) if !fresh => {
                return abort(format!(
                    "{} has format version {version}, which needs a newer spvsect; --fresh \
                     discards it",
                    path.display()
                ));
            }
            _ if fresh || bytes.is_empty() => {}
            _ => {
                return abort(format!(
                    "{} is not a bisect's journal; choose another folder with -o, or overwrite it \
                     with --fresh",
                    path.display()
                ));
            }
        }
        let mut contents = Contents::default();
        records.filter(|_| !fresh).for_each(|record| contents.add(record));
        let journal = Self {
            boot: std::fs::read_to_string("/proc/sys/kernel/random/boot_id")
                .unwrap_or_default()
                .trim()
                .to_owned(),
            was_finished: contents.is_finished,
            died_in_parallel: contents.unfinished.len() > 1,
            contents: Mutex::new(contents),
            file,
            path,
        };
        if fresh || bytes.is_empty() {
            journal.clear()?;
        } else if !bytes.ends_with(b"\n") {
            journal.write("\n")?;
        }
        if journal.died_in_parallel {
            journal.interrupt()?;
        }
        let file = Arc::downgrade(&journal.file);
        shutdown::on_signal(move || {
            _ = file
                .upgrade()
                .map(|file| (&*file).write_all(line_of(&Record::Interrupted).as_bytes()))
        });
        Ok(journal)
    }

    fn write(&self, line: &str) -> Result<()> {
        Ok((&*self.file).write_all(line.as_bytes()).map_err(failed_to("write", &self.path))?)
    }

    fn add(&self, record: Record) -> Result<()> {
        let mut contents = self.contents.lock();
        self.write(&line_of(&record))?;
        contents.add(record);
        Ok(())
    }

    pub fn clear(&self) -> Result<()> {
        *self.contents.lock() = Contents::default();
        self.file.set_len(0).map_err(failed_to("write", &self.path))?;
        self.add(Record::Journal { version: VERSION })
    }

    pub fn is_empty(&self) -> bool {
        let contents = self.contents.lock();
        contents.verdicts.is_empty() && contents.processed.is_empty()
    }

    pub fn verdict(&self, key: &Key) -> Option<Entry> {
        self.contents.lock().verdicts.get(key).cloned()
    }

    /// A hang, if judging this has taken the machine down, or has twice ended the hunt.
    pub fn fatality(&self, key: &Key) -> Option<Observation> {
        let contents = self.contents.lock();
        let starts = contents.unfinished.get(key)?;
        let was_fatal = starts.len() > 1 || starts.iter().any(|boot| *boot != self.boot);
        was_fatal.then(|| {
            Observation::Bad(Failure::judged(
                Symptom::Hang,
                "the machine or spvsect went down while this candidate was being judged",
            ))
        })
    }

    /// On the disk before the judge runs, since that may be the last thing that the machine does.
    pub fn start(&self, key: &Key) -> Result<()> {
        self.add(Record::Started { key: key.clone(), boot: self.boot.clone() })?;
        Ok(self.file.sync_data().map_err(failed_to("write", &self.path))?)
    }

    pub fn record(&self, key: &Key, entry: Entry) -> Result<()> {
        self.add(Record::Verdict { key: key.clone(), entry })
    }

    pub fn retract(&self, key: &Key) -> Result<()> {
        self.add(Record::Retracted { key: key.clone() })
    }

    pub fn processed(&self, key: &Key) -> Option<std::result::Result<Key, Observation>> {
        self.contents.lock().processed.get(key).cloned()
    }

    pub fn record_processed(
        &self,
        key: &Key,
        result: std::result::Result<Key, Observation>,
    ) -> Result<()> {
        self.add(Record::Processed { key: key.clone(), result })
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

    /// Written by format version 1, and cut short in its last record.
    const VERSION_1: &str = r#"{"record":"journal","version":1}
{"record":"processed","key":"p","result":{"Ok":"hash"}}
{"record":"processed","key":"q","result":{"Err":{"skip":"invalid"}}}
{"record":"started","key":"a","boot":"earlier"}
{"record":"verdict","key":"a","observation":{"bad":{"symptom":"wrong-result","in_pipeline":false,"signature":"","detail":"x"}},"runs":2}
{"record":"verdict","key":"b","observation":"good","runs":1}
{"record":"retracted","key":"b"}
{"record":"started","key":"c","boot":"earlier"}
{"record":"interrupted"}
{"record":"started","key":"d","boot":"earlier"}
{"record":"verdict","key":"d","obs"#;

    #[test]
    fn a_version_1_journal_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE_NAME), VERSION_1).unwrap();
        let journal = Journal::open(folder.path(), false).unwrap();
        let [a, b, c, d, p, q] = ["a", "b", "c", "d", "p", "q"].map(str::to_owned);
        assert_eq!(
            journal.verdict(&a).unwrap().observation,
            Observation::Bad(Failure::judged(Symptom::WrongResult, "x"))
        );
        assert_eq!(
            (journal.processed(&p), journal.processed(&q)),
            (Some(Ok("hash".to_owned())), Some(Err(Observation::Skip("invalid".to_owned()))))
        );
        assert!(
            journal.verdict(&b).is_none()
                && journal.fatality(&c).is_none()
                && journal.fatality(&d).is_some()
        );
        journal.record(&b, Entry { observation: Observation::Good, runs: 1 }).unwrap();
        drop(journal);
        assert!(Journal::open(folder.path(), false).unwrap().verdict(&b).is_some());
    }
}

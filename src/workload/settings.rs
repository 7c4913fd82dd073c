//! The `run:` section of an options file. Whatever it leaves out is made up.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::data::{Number, Sampler, Tolerance};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// Whether inputs are made for the module after its steps, which have changed its interface.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub after_steps: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<String>,
    /// How many workgroups run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<Extent>,
    /// How many vertices an instance has, or at how many points a patch is evaluated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertices: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<NonZeroU32>,
    /// How many patches or primitives a tessellation or geometry shader is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primitives: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_vertices: Option<NonZeroU32>,
    /// The size of render targets and images, in texels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_size: Option<Extent>,
    /// The size of a buffer that ends in a runtime array, in 32-bit words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer_words: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    /// Whether a driver guards accesses outside a buffer or an image. By default it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub robustness: Option<bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spec_constants: BTreeMap<Key, Number>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<BindingSettings>,
    /// Whether a binding that matches nothing may be meant for another shader of a folder.
    #[serde(skip)]
    pub skip_unmatched: bool,
}

impl RunSettings {
    /// Makes file paths absolute, given the folder of the options file that names them.
    pub fn resolve_files(&mut self, folder: &Path) {
        for file in self.bindings.iter_mut().filter_map(|binding| binding.file.as_mut()) {
            let joined = folder.join(&*file);
            *file = std::path::absolute(&joined).unwrap_or(joined);
        }
    }

    /// The same settings with every file moved into `folder`, which is relative to their options
    /// file, and the copies that this takes: from where, and to which relative path.
    pub fn self_contained(&self, folder: &Path) -> (Self, Vec<(PathBuf, PathBuf)>) {
        let (mut settings, mut copies) = (self.clone(), Vec::<(PathBuf, PathBuf)>::new());
        for file in settings.bindings.iter_mut().filter_map(|binding| binding.file.as_mut()) {
            let known = copies.iter().position(|(from, _)| from == file);
            let position = known.unwrap_or_else(|| {
                // The number keeps files of one name apart; the extension tells a PNG from bytes.
                let name = file.file_name().unwrap_or_default().display();
                copies.push((file.clone(), folder.join(format!("{}-{name}", copies.len() + 1))));
                copies.len() - 1
            });
            file.clone_from(&copies[position].1);
        }
        (settings, copies)
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What one resource holds. It is chosen by `name`, by `set` and `binding`, by `location` or by
/// `pointee`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BindingSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// Of an input of the stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// The number of a buffer that a device address leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointee: Option<u32>,
    /// One element of a descriptor array; without it, all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<u32>,
    /// The length of a descriptor array that the module leaves open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Bytes for a buffer, texels for an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Extent>,
    /// Of an image, such as `R8G8B8A8_UNORM`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Sampler>,
    /// Another binding, whose buffer this one has too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<SlotName>,
    /// The least and the greatest of its made-up integers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub integers: Option<[i64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floats: Option<[f64; 2]>,
    /// Raw bytes, or a PNG for an image.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "portable_path")]
    pub file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
}

fn portable_path<S: serde::Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(crate::host::files::portable).serialize(out)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SlotName {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number, a list of values, or a map of members to values")]
pub enum Values {
    /// Every scalar gets this value.
    All(Number),
    /// The first scalars, in the order of their declaration.
    List(Vec<Values>),
    /// By member name, or by index.
    Members(BTreeMap<Key, Values>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a name or a whole number")]
pub enum Key {
    Index(u32),
    Name(String),
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(formatter, "{index}"),
            Self::Name(name) => write!(formatter, "{name}"),
        }
    }
}

/// One to three lengths, none of them 0.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "Lengths", into = "Lengths")]
pub struct Extent(Vec<u32>);

impl Extent {
    pub fn of(lengths: &[u32]) -> Option<Self> {
        Lengths::Several(lengths.to_vec()).try_into().ok()
    }

    pub fn get(&self, axis: usize) -> Option<u32> {
        self.0.get(axis).copied()
    }
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a whole number, or a list of up to three")]
enum Lengths {
    One(u32),
    Several(Vec<u32>),
}

impl TryFrom<Lengths> for Extent {
    type Error = &'static str;

    fn try_from(lengths: Lengths) -> Result<Self, Self::Error> {
        let lengths = match lengths {
            Lengths::One(length) => vec![length],
            Lengths::Several(lengths) => lengths,
        };
        if (1..=3).contains(&lengths.len()) && !lengths.contains(&0) {
            Ok(Self(lengths))
        } else {
            Err("a size is one to three numbers, each at least 1")
        }
    }
}

impl From<Extent> for Lengths {
    fn from(extent: Extent) -> Self {
        match extent.0[..] {
            [length] => Self::One(length),
            _ => Self::Several(extent.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_survive_saving() {
        let text = "{dispatch: [2, 3], image_size: 8, tolerance: 0,
            spec_constants: {3: -1, fast: true},
            bindings: [{name: p, values: {tint: [1, 0.5], lights: {2: 0}}}, {binding: 1, file: a}]}";
        let settings: RunSettings = serde_yaml::from_str(text).unwrap();
        assert_eq!(settings.spec_constants[&Key::Index(3)], Number::Signed(-1));
        let saved = serde_yaml::to_string(&settings).unwrap();
        assert_eq!(serde_yaml::from_str::<RunSettings>(&saved).unwrap(), settings);
        assert_eq!(serde_yaml::to_string(&RunSettings::default()).unwrap(), "{}\n");
    }

    #[test]
    fn files_of_one_name_travel_apart_and_one_file_travels_once() {
        let text = "bindings: [{binding: 0, file: /a/x.png}, {binding: 1, file: /b/x.png},
            {binding: 2, file: /a/x.png}, {binding: 3, values: 1}]";
        let settings: RunSettings = serde_yaml::from_str(text).unwrap();
        let (moved, copies) = settings.self_contained(Path::new("given"));
        let files: Vec<_> = moved.bindings.iter().map(|it| it.file.as_deref()).collect();
        let (first, second) = (Path::new("given/1-x.png"), Path::new("given/2-x.png"));
        assert_eq!(files, [Some(first), Some(second), Some(first), None]);
        assert_eq!(copies, [("/a/x.png".into(), first.into()), ("/b/x.png".into(), second.into())]);
    }

    #[test]
    fn bad_settings_name_their_cause() {
        let error = |text| serde_yaml::from_str::<RunSettings>(text).unwrap_err().to_string();
        assert!(error("dispatch: [1, 0]").contains("at least 1"));
        assert!(error("tolerance: -1").contains("0 or more"));
        assert!(error("sede: 1").contains("unknown field `sede`"));
    }
}

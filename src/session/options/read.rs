//! Reads the YAML form: the file's keys and its rules.

use super::rule::{Rule, parse_hash_range};
use super::write::FORMAT_VERSION;
use super::{Entry, FilePosition, Mistake, Options, Request, steps};
use crate::session::steps::{find_pass, read_driver_settings};
use crate::session::syntax::located::{Fault, Located};
use crate::session::syntax::yaml::{self, Node, SyntaxError};
use crate::session::{Step, parse_environment};

pub fn read(options: &mut Options) -> Result<(), Mistake> {
    read_text(options).map_err(|mistake| pasted_space(options, &mistake).unwrap_or(mistake))
}

fn read_text(options: &mut Options) -> Result<(), Mistake> {
    let root = yaml::parse(&options.source.text).map_err(|error| explain(options, error))?;
    let is_step = |name: &str| find_pass(name).is_some();
    read_file(options, &Located { node: &root, path: Vec::new(), is_step })
        .map_err(|Fault(path, message)| options.mistake(&FilePosition::Path(path), message))?;
    if root != Node::Null {
        let located = |error: SyntaxError| {
            options.mistake(
                &error.line.map_or(FilePosition::Nowhere, FilePosition::Line),
                error.message,
            )
        };
        let mut run = yaml::run_section(&options.source.text).map_err(located)?;
        run.resolve_files(options.source.folder());
        options.run = run;
    }
    resolve_donors(options);
    Ok(())
}

/// The path of another module starts from the options file's folder.
fn resolve_donors(options: &mut Options) {
    let folder = options.source.folder().to_owned();
    let rules = options.rules.iter_mut().map(|rule| (&mut rule.steps, &mut rule.pipeline));
    for (steps, pipeline) in rules.chain([(&mut options.steps, &mut options.pipeline)]) {
        for entry in steps.iter_mut().chain(pipeline.iter_mut().flatten()) {
            if let Request::Step(step) = &mut entry.step
                && let Some(from) = step.module_file()
            {
                *from = std::path::absolute(folder.join(&*from)).unwrap_or_default();
            }
        }
    }
}

/// YAML takes a non-breaking space for a letter, so the error that one causes may be of any kind,
/// and on a later line. One between two letters may be part of a name.
fn pasted_space(options: &Options, mistake: &Mistake) -> Option<Mistake> {
    let (last, _) = mistake.line.as_ref()?;
    let (number, _) = (1..=*last).zip(options.source.text.lines()).find(|(_, line)| {
        let code = line.split('#').next().unwrap_or("");
        code.match_indices('\u{a0}').any(|(at, space)| {
            let (before, after) = (&code[..at], &code[at + space.len()..]);
            !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        })
    })?;
    let hint = "the line has a non-breaking space, as pasted from a web page; use ordinary spaces";
    Some(options.mistake(&FilePosition::Line(number), hint))
}

/// YAML's own messages describe its grammar; these say what to type.
fn explain(options: &Options, error: SyntaxError) -> Mistake {
    let mut mistake = options
        .mistake(&error.line.map_or(FilePosition::Nowhere, FilePosition::Line), error.message);
    let line = mistake.line.as_ref().map_or("", |(_, text)| text);
    let starts_a_value = |sign| line.split([' ', '[', ',', '{']).any(|word| word.starts_with(sign));
    let hint =
        if line.chars().take_while(|it| it.is_whitespace() || *it == '-').any(|it| it == '\t') {
            "YAML does not allow a tab here; indent with spaces"
        } else if line.starts_with("```") {
            "remove the Markdown fence that was pasted with the text"
        } else if starts_a_value('%') {
            "an id needs quotes, as in \"%42\""
        } else if starts_a_value('*') && !mistake.message.contains("aliases") {
            "a glob that starts with * needs quotes, as in \"*\""
        } else if mistake.message.contains("did not find expected")
            || mistake.message.contains("not allowed in this context")
        {
            "check the indentation, and that each bracket and quote is closed"
        } else {
            return mistake;
        };
    mistake.message = format!("{hint} ({})", mistake.message);
    mistake
}

fn read_file(options: &mut Options, root: &Located) -> Result<(), Fault> {
    match root.node {
        Node::Null => {
            options
                .warnings
                .push(format!("{} is empty, so it adds no step", options.source.file.display()));
            return Ok(());
        }
        Node::List(_) => return root.fault("a list of steps needs the line `steps:` above it"),
        Node::Text(_) => {
            return root
                .fault("this is neither YAML with `steps:` or `rules:`, nor IGC's Options.txt");
        }
        // A newer file may have keys that this version would call mistakes.
        Node::Map(entries) => entries
            .iter()
            .enumerate()
            .filter(|(_, (key, _))| key.eq_ignore_ascii_case("version"))
            .try_for_each(|(at, (_, value))| check_version(&root.child(at, value)))?,
    }
    let mut driver = None;
    for (key, value) in root.fields(
        "an options file",
        &["version", "steps", "pipeline", "rules", "driver", "target_env", "tools", "run"],
    )? {
        match key {
            "steps" => options.steps = steps::read_list(&value)?,
            "pipeline" => options.pipeline = Some(steps::read_pipeline(&value)?),
            "rules" => {
                options.rules = value.items().iter().map(read_rule).collect::<Result<_, _>>()?
            }
            "driver" => driver = Some(read_driver(&value)?),
            "target_env" => options.target_env = Some(read_environment(&value)?),
            "tools" => {
                for (_, version) in value.fields("`tools`", &["spirv-opt"])? {
                    options.optimizer_version = Some(
                        version.text("the version that `spirv-opt --version` prints")?.to_owned(),
                    );
                }
            }
            _ => {}
        }
    }
    add_driver(&mut options.steps, driver);
    Ok(())
}

fn read_driver(value: &Located) -> Result<Entry<Request>, Fault> {
    let step = Request::Step(Step::Driver(read_driver_settings(value)?));
    Ok(Entry { place: FilePosition::Path(value.path.clone()), ..Entry::new(step) })
}

/// The key `driver` is a step. It stands before any outside tool, which would start the pipeline.
fn add_driver(steps: &mut Vec<Entry<Request>>, driver: Option<Entry<Request>>) {
    let own = steps.iter().take_while(|entry| !entry.step.is_outside()).count();
    steps.splice(own..own, driver);
}

fn check_version(value: &Located) -> Result<(), Fault> {
    let version: f64 = value.parse("a version number, such as 1")?;
    if version != f64::from(FORMAT_VERSION) {
        return value.fault(format!(
            "this spvsect reads version {FORMAT_VERSION} of the format, not {version}; a later \
             version needs a newer spvsect"
        ));
    }
    Ok(())
}

fn read_environment(value: &Located) -> Result<String, Fault> {
    parse_environment(value.text("an environment such as vulkan1.2")?)
        .or_else(|message| value.fault(message))
}

fn read_rule(value: &Located) -> Result<Rule<Request>, Fault> {
    let mut rule = Rule::for_hashes([], Vec::new());
    let mut driver = None;
    let owned = |texts: Vec<&str>| texts.into_iter().map(str::to_owned).collect();
    let fields =
        value.fields("a rule", &["hash", "entry_point", "file", "steps", "pipeline", "driver"])?;
    for (key, value) in &fields {
        match *key {
            "hash" => {
                for text in value
                    .texts("a hash, a range or a list of them")?
                    .into_iter()
                    .flat_map(|text| text.split(','))
                {
                    let range = parse_hash_range(text).or_else(|message| value.fault(message))?;
                    if range.is_empty() {
                        return value.fault(format!(
                            "the range `{text}` is reversed, and would match nothing; put the \
                             lower hash first"
                        ));
                    }
                    rule.hashes.push(range);
                }
            }
            "entry_point" => {
                rule.entry_points = owned(value.texts("an entry point's name, or a list of them")?)
            }
            "file" => {
                rule.files = owned(value.texts("a glob such as \"*.frag\", or a list of them")?)
            }
            "steps" => rule.steps = steps::read_list(value)?,
            "pipeline" => rule.pipeline = Some(steps::read_pipeline(value)?),
            _ => driver = Some(read_driver(value)?),
        }
    }
    add_driver(&mut rule.steps, driver);
    if !fields.iter().any(|(key, _)| ["steps", "pipeline", "driver"].contains(key)) {
        return value.fault("this rule has no `steps`; indent them as far as its other keys");
    }
    Ok(rule)
}

//! The script as a whole: shaders, resources, pipelines, runs and expectations.

use super::expectations::{self, Expected, OMISSION};
use super::{features, resources, texels, vertices};
use crate::host::text::printable;
use crate::interpreter::{Config, Interpretation, interpret};
use crate::ir::spirv::{ExecutionMode, Op};
use crate::ir::{Module, Printer};
use crate::run::Limits;
use crate::workload::{Inputs, Launch, Reader, Role, Tolerance, Work};

const WORDS_PER_LINE: usize = 5;
/// In a buffer with more scalars than this, those that the shader leaves alone are not checked.
const MOST_UNWRITTEN: usize = 256;

pub struct Scripted {
    pub text: String,
    /// For Amber's command line.
    pub flags: String,
    /// What the run needs and Amber cannot give it, as a sentence.
    pub shortcoming: Option<String>,
    /// How many values are determined, but have no `EXPECT`.
    pub omitted: usize,
}

#[derive(Default)]
struct Parts {
    declarations: Vec<String>,
    /// The lines that every pipeline has.
    bindings: Vec<String>,
    commands: Vec<String>,
    expectations: Vec<String>,
}

/// A script that runs `shader`, and expects what the interpreter allows of `reference`. The error
/// says why Amber cannot express the run.
pub fn script(
    shader: &Module,
    reference: &Module,
    inputs: &Inputs,
    tolerance: Tolerance,
    limits: Limits,
) -> Result<Scripted, String> {
    let work = &inputs.work_for(reference).map_err(|it| it.to_string())?;
    if !work.links.is_empty() || work.uses_heap() {
        return Err("it cannot lay out device addresses or descriptor heaps".to_owned());
    }
    if !work.entry_point.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
        return Err("it cannot spell the entry point's name".to_owned());
    }
    let config = Config::new(limits.timeout, limits.cancel);
    let interpretation = &interpret(reference, work, &inputs.items, &config)
        .map_err(|it| format!("the interpreter cannot say what to expect: {it}"))?;
    let writes = work.resources.iter().any(|it| it.written && it.descriptor.is_some());
    if sets_depth(shader) {
        return Err("it cannot clamp the shader's own depths as the runner does".to_owned());
    }
    let mut parts = Parts::default();
    parts.add_resources(work, inputs, interpretation, tolerance)?;
    let attach = format!("ATTACH shader ENTRY_POINT {}", work.entry_point);
    let stores = match work.launch {
        Launch::GLCompute { dispatch: [x, y, z], .. } => {
            parts.declarations.push(embedded("compute", "shader", shader));
            parts.add_pipeline("compute", "pipeline", &[attach]);
            parts.commands.push(format!("RUN pipeline {x} {y} {z}"));
            None
        }
        Launch::Fragment { size, .. } => {
            parts.add_fragment_run(shader, inputs, attach, size)?;
            writes.then_some("fragmentStoresAndAtomics")
        }
        Launch::Vertex { vertices, instances } => {
            let run = VertexRun { work, inputs, interpretation, tolerance, attach };
            run.add_to(&mut parts, shader, vertices, instances)?;
            Some("vertexPipelineStoresAndAtomics")
        }
        _ => return Err("only compute, vertex and fragment shaders get a script".to_owned()),
    };
    let (flags, printer) = (features::flags(shader), Printer::new(shader));
    let listing =
        shader.instructions().map(|it| format!("# {}", printable(&printer.line(it).text)));
    let robustness = work.is_robust.then_some("robustBufferAccess");
    let of_run = Vec::from_iter(stores.into_iter().chain(robustness));
    let features::Requirements { lines: mut requirements, mut unmet } =
        features::requirements(shader, &of_run);
    if work.is_robust && interpretation.undefined.iter().any(|it| it.kind.is_stray_access()) {
        unmet.push("the features of VK_EXT_robustness2".to_owned());
    }
    let shortcoming = (!unmet.is_empty()).then(|| {
        format!(
            "Amber has no way to enable {}, which this run needs, so a driver may treat the script \
             differently",
            unmet.join(", ")
        )
    });
    requirements.extend(shortcoming.iter().map(|sentence| format!("# {sentence}.")));
    let omitted = parts.expectations.iter().filter(|line| line.starts_with(OMISSION)).count();
    let sections = [
        vec!["#!amber".to_owned(), format!("# Run it with: amber {flags} THIS_FILE")],
        listing.collect(),
        requirements,
        parts.declarations,
        parts.commands,
        parts.expectations,
    ];
    let sections = sections.iter().filter(|it| !it.is_empty()).map(|it| it.join("\n") + "\n");
    Ok(Scripted { text: sections.collect::<Vec<_>>().join("\n"), flags, shortcoming, omitted })
}

fn sets_depth(module: &Module) -> bool {
    let replacing = ExecutionMode::DepthReplacing as u32;
    module
        .globals
        .instructions()
        .iter()
        .any(|it| it.is(Op::ExecutionMode) && it.arg(1) == replacing)
}

/// As bytes, which Amber reads with or without SPIRV-Tools, and which no assembler can change.
fn embedded(stage: &str, name: &str, module: &Module) -> String {
    let line = |words: &[u32]| {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        bytes.map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
    };
    let lines = Vec::from_iter(module.to_words().chunks(WORDS_PER_LINE).map(line));
    // Amber's reader of hexadecimal never ends if a blank follows the last byte.
    format!("SHADER {stage} {name} SPIRV-HEX\n{}END", lines.join("\n"))
}

impl Parts {
    fn add_resources(
        &mut self,
        work: &Work,
        inputs: &Inputs,
        interpretation: &Interpretation,
        tolerance: Tolerance,
    ) -> Result<(), String> {
        for slot in &work.slots {
            let (declarations, binding) = resources::slot(slot, &work.resources, &inputs.items)?;
            self.declarations.extend(declarations);
            self.bindings.push(binding);
        }
        for (position, (resource, item)) in work.resources.iter().zip(&inputs.items).enumerate() {
            let name = resources::name(position);
            match (resource.role, &resource.image) {
                (Role::PushConstants, _) => {
                    self.declarations.push(resources::buffer(position, item)?);
                    self.bindings.push(format!("BIND BUFFER {name} AS push_constant"));
                }
                (Role::Color { location }, Some(image)) => {
                    resources::check_format(image)?;
                    self.declarations.push(format!("BUFFER {name} FORMAT {}", image.format));
                    self.bindings.push(format!("BIND BUFFER {name} AS color LOCATION {location}"));
                }
                // A shader without colour is given this, to show which fragments it discards.
                (Role::Depth, Some(image)) => {
                    self.declarations.push(format!("BUFFER {name} FORMAT {}", image.format));
                    self.bindings.push(format!("BIND BUFFER {name} AS depth_stencil"));
                    self.bindings.push("DEPTH TEST on WRITE on COMPARE_OP always END".to_owned());
                }
                _ => {}
            }
            if resource.is_output() && resource.written && resource.port.is_none() {
                let bytes = interpretation.bytes(position).unwrap_or_else(|| item.bytes.to_vec());
                let mut all = Vec::new();
                item.walk(|leaf| {
                    let allowed = interpretation.allowed(position, leaf.offset, leaf.scalar);
                    let (byte, scalar, raw) = (leaf.offset / 8, leaf.scalar, leaf.load(&bytes));
                    all.push(Expected { byte, scalar, raw, allowed });
                });
                if all.len() > MOST_UNWRITTEN && item.image.is_none() {
                    let is_written =
                        |it: &Expected| interpretation.wrote_scalar(position, it.byte * 8);
                    all.retain(|it| it.scalar.bits < 32 || is_written(it));
                }
                self.expectations.extend(match item.image {
                    Some(image) if image.format.channels().count() > 1 => {
                        texels::lines(&name, image.format, &all, tolerance)
                    }
                    _ => expectations::lines(
                        &name,
                        resources::element(item),
                        &all,
                        &bytes,
                        tolerance,
                    ),
                });
            }
        }
        Ok(())
    }

    fn add_pipeline(&mut self, kind: &str, name: &str, own: &[String]) {
        let lines =
            String::from_iter(own.iter().chain(&self.bindings).map(|it| format!("  {it}\n")));
        self.commands.push(format!("PIPELINE {kind} {name}\n{lines}END"));
    }

    /// Amber draws only from a vertex buffer, even for a shader that reads none.
    fn unread_attribute(&mut self, vertices: u32) -> String {
        let declaration = format!("BUFFER unread DATA_TYPE float SIZE {vertices} FILL 0");
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
        "VERTEX_DATA unread LOCATION 0".to_owned()
    }

    fn add_fragment_run(
        &mut self,
        shader: &Module,
        inputs: &Inputs,
        attach: String,
        [width, height]: [u32; 2],
    ) -> Result<(), String> {
        let feeder = inputs.vertex_shader.as_ref().and_then(|it| Module::from_bytes(it).ok());
        let feeder = feeder.ok_or("there is no vertex shader to feed it")?;
        self.declarations.extend([
            embedded("vertex", "feeder", &feeder),
            embedded("fragment", "shader", shader),
            // The runner's triangle runs clockwise, and Amber takes the other way for the front.
            "BUFFER corners DATA_TYPE uint32 DATA 0 2 1 END".to_owned(),
        ]);
        let own = [
            "ATTACH feeder".to_owned(),
            attach,
            self.unread_attribute(3),
            "INDEX_DATA corners".to_owned(),
            format!("FRAMEBUFFER_SIZE {width} {height}"),
        ];
        self.add_pipeline("graphics", "pipeline", &own);
        let commands = [
            "CLEAR_COLOR pipeline 0 0 0 0",
            "CLEAR pipeline",
            "RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3",
        ];
        self.commands.extend(commands.map(str::to_owned));
        Ok(())
    }
}

struct VertexRun<'a> {
    work: &'a Work,
    inputs: &'a Inputs,
    interpretation: &'a Interpretation,
    tolerance: Tolerance,
    attach: String,
}

impl VertexRun<'_> {
    /// The shader gets an entry point that calls its own, and stores the outputs in a buffer.
    fn add_to(
        self,
        parts: &mut Parts,
        shader: &Module,
        vertices: u32,
        instances: u32,
    ) -> Result<(), String> {
        let Self { work, inputs, interpretation, tolerance, attach } = self;
        let taken =
            work.slots.iter().filter(|it| it.set == 0).map(|it| it.binding.saturating_add(1));
        let binding = taken.max().unwrap_or(0);
        let reader = Reader::new(shader, work, binding, false).map_err(|it| it.to_string())?;
        let is_read = !reader.cells().is_empty();
        let idle =
            vertices::idle_fragment_shader().ok_or("there is no fragment shader to follow it")?;
        // Each vertex is a triangle with no area, so that any number can be drawn.
        let indices = Vec::from_iter((0..vertices).map(|it| format!("{it} {it} {it}"))).join(" ");
        parts.declarations.extend([
            embedded("vertex", "shader", if is_read { &reader.module } else { shader }),
            embedded("fragment", "idle", &idle),
            format!("BUFFER indices DATA_TYPE uint32 DATA {indices} END"),
        ]);
        for instance in 0..instances {
            let (name, outputs) = (format!("pipeline{instance}"), format!("outputs{instance}"));
            let mut own =
                vec![attach.clone(), "ATTACH idle".to_owned(), "INDEX_DATA indices".to_owned()];
            let attributes = vertices::attributes(work, &inputs.items, instance, vertices)?;
            if attributes.is_empty() {
                own.push(parts.unread_attribute(vertices));
            }
            for [declaration, line] in attributes {
                parts.declarations.push(declaration);
                own.push(line);
            }
            if is_read {
                let first = instance as usize * vertices as usize;
                let rows = first..first + vertices as usize;
                let (declaration, expectations) =
                    vertices::outputs(&outputs, &reader, rows, interpretation, tolerance);
                parts.declarations.push(declaration);
                parts.expectations.extend(expectations);
                own.push(format!(
                    "BIND BUFFER {outputs} AS storage DESCRIPTOR_SET 0 BINDING {binding}"
                ));
            }
            parts.add_pipeline("graphics", &name, &own);
            parts.commands.push(format!(
                "RUN {name} DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT {} START_INSTANCE {instance} INSTANCE_COUNT 1",
                vertices * 3
            ));
        }
        Ok(())
    }
}

//! Which entry point runs, and what its execution modes fix about the run.

use super::workgroup::workgroup_size;
use crate::ir::spirv::{ExecutionMode, ExecutionModel, Op};
use crate::ir::{EntryPoint, Globals};
use crate::workload::error::{Result, RunError, refused};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute { workgroup: [u32; 3] },
    Fragment,
    Vertex,
    TessellationControl { output_vertices: u32 },
    TessellationEvaluation { has_triangles: bool },
    Geometry { input_vertices: u32, invocations: u32, max_vertices: u32 },
    Mesh { workgroup: [u32; 3], max_vertices: u32, max_primitives: u32 },
    Task { workgroup: [u32; 3] },
}

impl Stage {
    pub(super) fn read(globals: &Globals, entry: &EntryPoint) -> Result<Self> {
        use ExecutionMode::*;
        let mode = |mode: ExecutionMode| {
            let mut modes = globals.instructions().iter().filter(|it| it.is(Op::ExecutionMode));
            modes
                .find(|it| it.id(0) == entry.function && it.arg(1) == mode as u32)
                .map(|it| it.arg(2))
        };
        let required = |wanted| {
            mode(wanted).ok_or_else(|| refused(format!("it lacks the execution mode {wanted:?}")))
        };
        let workgroup = || workgroup_size(globals, entry.function);
        Ok(match ExecutionModel::from_u32(entry.model) {
            Some(ExecutionModel::GLCompute) => Self::Compute { workgroup: workgroup()? },
            Some(ExecutionModel::Fragment) => Self::Fragment,
            Some(ExecutionModel::Vertex) => Self::Vertex,
            Some(ExecutionModel::TessellationControl) => {
                Self::TessellationControl { output_vertices: required(OutputVertices)? }
            }
            // Its domain may be stated by the control shader alone. A triangle's points suit any.
            Some(ExecutionModel::TessellationEvaluation) => Self::TessellationEvaluation {
                has_triangles: mode(Quads).or(mode(Isolines)).is_none(),
            },
            Some(ExecutionModel::Geometry) => {
                let primitives = [
                    (InputPoints, 1),
                    (InputLines, 2),
                    (InputLinesAdjacency, 4),
                    (InputTrianglesAdjacency, 6),
                ];
                let primitive = primitives.into_iter().find(|&(it, _)| mode(it).is_some());
                Self::Geometry {
                    input_vertices: primitive.map_or(3, |(_, vertices)| vertices),
                    invocations: mode(Invocations).unwrap_or(1).max(1),
                    max_vertices: required(OutputVertices)?,
                }
            }
            Some(ExecutionModel::MeshEXT) => Self::Mesh {
                workgroup: workgroup()?,
                max_vertices: required(OutputVertices)?,
                max_primitives: required(OutputPrimitivesEXT)?,
            },
            Some(ExecutionModel::TaskEXT) => Self::Task { workgroup: workgroup()? },
            _ => {
                return Err(refused(format!(
                    "`{}` is a {} entry point, which the runner does not take; judge it with a \
                     command of your own, through bisect's --test or --compare",
                    entry.name,
                    entry.stage()
                )));
            }
        })
    }
}

/// The one that is named, else the best by its stage and by whether it is called `main`.
pub(super) fn choose_entry<'a>(globals: &'a Globals, name: Option<&str>) -> Result<&'a EntryPoint> {
    use ExecutionModel::*;
    let entries = globals.entry_points();
    let rank = |entry: &EntryPoint| match ExecutionModel::from_u32(entry.model) {
        Some(GLCompute | Fragment) => 0,
        Some(
            Vertex | TessellationControl | TessellationEvaluation | Geometry | MeshEXT | TaskEXT,
        ) => 1,
        _ => 2,
    };
    let candidates = entries.iter().filter(|entry| name.is_none_or(|name| entry.name == name));
    match (candidates.min_by_key(|entry| (rank(entry), entry.name != "main")), name) {
        (Some(entry), _) => Ok(entry),
        (None, Some(name)) if !entries.is_empty() => {
            let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
            let names = names.join(", ");
            Err(RunError::Settings(format!(
                "no entry point is called `{name}`; there are: {names}"
            )))
        }
        (None, _) => Err(refused("it has no entry point; judge it through bisect's --test")),
    }
}

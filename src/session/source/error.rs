//! Why a file does not open.

use std::path::PathBuf;

use crate::host::files::FileError;
use crate::host::process::ProcessError;
use crate::host::tools::MissingTool;
use crate::ir::ReadError;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: ReadError },
    #[error(transparent)]
    MissingTool(#[from] MissingTool),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(
        "{}: the name does not give the shader's stage; rename it like blur.frag.{extension}, or \
         pass --compiler-flags='{example}'",
        path.display()
    )]
    UnknownStage { path: PathBuf, extension: &'static str, example: &'static str },
    #[error("{}: this is {language}, which spvsect does not compile; {advice}", path.display())]
    OtherLanguage { path: PathBuf, language: &'static str, advice: &'static str },
    #[error("{} does not compile with {}:\n{message}", path.display(), compiler.display())]
    Compile { path: PathBuf, compiler: PathBuf, message: String },
}

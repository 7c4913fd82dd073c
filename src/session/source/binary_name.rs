//! Keeps a SPIR-V binary from being written under a name that promises something else.

use std::path::Path;

/// A stage's extension, such as `.frag`, is not among them: Mesa gives those to its binary dumps.
const OTHER_FORMATS: [&str; 10] =
    ["ll", "bc", "spvasm", "glsl", "hlsl", "slang", "wgsl", "cl", "metal", "txt"];

pub fn check_binary_name(output: &Path) -> anyhow::Result<()> {
    let extension = output.extension().unwrap_or_default();
    anyhow::ensure!(
        !OTHER_FORMATS.iter().any(|other| extension.eq_ignore_ascii_case(other)),
        "the output is a SPIR-V binary, which the name {} would hide. Name it .spv; `spvsect show` \
         then prints it as assembly",
        output.display()
    );
    Ok(())
}

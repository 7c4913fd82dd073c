//! Compiles the Vulkan layer, which `src/app` embeds: `cargo install` would drop a cdylib target.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/layer");
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("no OUT_DIR")?);
    let library = folder.join("layer.bin");
    std::fs::write(
        folder.join("layer.messages"),
        std::fs::read("src/layer/protocol/messages.rs")?,
    )?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["src/layer/lib.rs", "--crate-name=spvsect_layer", "--crate-type=cdylib"]);
    rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=symbols"]);
    rustc.arg(if env::var("OPT_LEVEL")? == "0" { "-Copt-level=0" } else { "-Copt-level=2" });
    rustc.arg("--target").arg(env::var("TARGET")?).arg("-o").arg(&library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    // Windows gives the main thread an eighth of the stack that other systems do.
    match (&*env::var("CARGO_CFG_TARGET_OS")?, &*env::var("CARGO_CFG_TARGET_ENV")?) {
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        ("windows", _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // Otherwise vkDestroyInstance unloads the layer, and its count of frames with it.
        rustc.arg("-Clink-arg=-Wl,-z,nodelete");
    }
    // A static program cannot be built beside a shared library, but it gets the rest of spvsect.
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if env::var("CARGO_CFG_TARGET_FAMILY")? == "unix" && features.contains("crt-static") {
        println!(
            "cargo::warning=a static build has no Vulkan layer, so it cannot run applications"
        );
        return Ok(std::fs::write(library, [])?);
    }
    if rustc.status()?.success() {
        return Ok(());
    }
    // `cargo check` for another system needs no linker for it, and so there may be none.
    let is_cross_build = env::var("HOST")? != env::var("TARGET")?;
    if is_cross_build && rustc.arg("--emit=metadata").status()?.success() {
        println!(
            "cargo::warning=the Vulkan layer cannot be linked for this target, and is left out"
        );
        return Ok(std::fs::write(library, [])?);
    }
    Err("the Vulkan layer does not compile".into())
}

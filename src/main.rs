//! The spvsect program.

#[path = "host/unix/first_page.rs"]
mod first_page;

// Page faults dominate a short run on a large module, and this allocator takes far fewer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spvsect::main()
}

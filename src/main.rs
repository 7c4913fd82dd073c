//! The spvsect program.

#[path = "host/unix/first_page.rs"]
mod first_page;

// Page faults dominate a short run on a large module, and mimalloc takes far fewer.
#[global_allocator]
static ALLOCATOR: spvsect::EndingWhenExhausted<mimalloc::MiMalloc> =
    spvsect::EndingWhenExhausted(mimalloc::MiMalloc);

fn main() -> std::process::ExitCode {
    spvsect::main()
}

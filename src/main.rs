fn main() -> std::process::ExitCode {
    spvsect::cli::main()
}

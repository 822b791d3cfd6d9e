//! The `posetape` command.

fn main() -> std::process::ExitCode {
    posetape::cli::main()
}

//! The `posetape` command, built where tests and benchmarks can find it.

fn main() -> std::process::ExitCode {
    posetape::cli::main()
}

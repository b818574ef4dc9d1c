fn main() -> std::process::ExitCode {
    gpt_tools::cli::main(std::env::args_os())
}

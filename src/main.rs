fn main() -> std::process::ExitCode {
    gpt_tools::main()
}

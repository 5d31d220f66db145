fn main() -> std::process::ExitCode {
    tharsis::run()
}

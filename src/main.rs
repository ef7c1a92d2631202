fn main() -> std::process::ExitCode {
    kubesnag::run()
}

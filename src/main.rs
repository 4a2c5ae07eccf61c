fn main() -> std::process::ExitCode {
    blindpair::run()
}

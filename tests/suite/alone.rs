//! Runs a test in a process of its own, for those that measure or cap what the whole process has.

/// Whether this is that process. If it is not, the calling test has now passed there.
pub fn is_alone() -> bool {
    if std::env::var_os("SHPIX_TEST_ALONE").is_some() {
        return true;
    }
    let run = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
        .env("SHPIX_TEST_ALONE", "1")
        .output()
        .unwrap();
    let [report, errors] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(report.contains("1 passed"), "{}\n{report}{errors}", run.status);
    print!("{report}");
    false
}

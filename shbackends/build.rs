//! Finds LLVM, and links the parts of it that shpix uses.
//!
//! llvm-sys could do that, but it links every target, does not say what to install, and goes on
//! failing after LLVM has been installed, because Cargo keeps the result of its search.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const PREFIX: &str = "LLVM_SYS_221_PREFIX";
const COMPONENTS: [&str; 5] = ["x86", "aarch64", "nvptx", "orcjit", "passes"];
const ADVICE: &str = "\
Debian or Ubuntu: sudo apt-get install llvm-22-dev libzstd-dev zlib1g-dev g++
  (if apt has no llvm-22-dev, first add the repository from https://apt.llvm.org)
macOS: brew install llvm@22 zstd
Elsewhere: install LLVM 22, and set LLVM_SYS_221_PREFIX to the folder that holds bin/llvm-config.
With `default-features = false` the library needs no LLVM, and has only its slow interpreter.";

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX}");
    if env::var_os("DOCS_RS").is_none()
        && let Err(problem) = find().and_then(|config| link(&config))
    {
        println!("cargo::error=shpix needs LLVM 22, but {problem}.");
        ADVICE.lines().for_each(|line| println!("cargo::error={line}"));
        // Cargo runs a script that failed again.
        std::process::exit(1);
    }
}

/// The `llvm-config` of LLVM 22.
fn find() -> Result<PathBuf, String> {
    let is_22 =
        |config: &PathBuf| output(config, &["--version"]).is_ok_and(|it| it.starts_with("22."));
    if let Some(prefix) = env::var_os(PREFIX).filter(|prefix| !prefix.is_empty()) {
        let config = Path::new(&prefix).join("bin/llvm-config");
        let problem = format!(
            "{PREFIX} leads to {}, which is missing or of another version",
            config.display()
        );
        return Some(config).filter(is_22).ok_or(problem);
    }
    let on_path = ["llvm-config-22", "llvm-config22", "llvm-config"].map(PathBuf::from);
    let from_homebrew = || {
        // Homebrew keeps LLVM off the path, and zstd where the linker does not look.
        let home = PathBuf::from(output(Path::new("brew"), &["--prefix"]).ok()?);
        println!("cargo::rustc-link-search=native={}", home.join("lib").display());
        Some(home.join("opt/llvm@22/bin/llvm-config")).filter(is_22)
    };
    let found = on_path.into_iter().find(is_22).or_else(from_homebrew);
    found.ok_or_else(|| "no llvm-config of that version was found".into())
}

fn link(config: &Path) -> Result<(), String> {
    let libraries =
        |kind| output(config, &[&[kind, "--libs", "--system-libs"], &COMPONENTS[..]].concat());
    // Some systems package only the shared library.
    let libraries = libraries("--link-static").or_else(|_| {
        println!("cargo::warning=LLVM 22 has no static libraries here, so programs will need its shared one");
        libraries("--link-shared")
    })?;
    println!("cargo::rerun-if-changed={}/llvm-config", output(config, &["--bindir"])?);
    println!("cargo::rustc-link-search=native={}", output(config, &["--libdir"])?);

    // With no `static=`, the archives are not copied into the rlib, and they come last in the final
    // link, after inkwell, which calls them.
    for library in libraries.split_whitespace() {
        let path = Path::new(library);
        let name = library.strip_prefix("-l").or_else(|| {
            println!("cargo::rustc-link-search=native={}", path.parent()?.display());
            path.file_prefix()?.to_str()?.strip_prefix("lib")
        });
        println!(
            "cargo::rustc-link-lib={}",
            name.ok_or(format!("it asks for the unknown library {library}"))?
        );
    }
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    println!("cargo::rustc-link-lib={}", if is_linux { "stdc++" } else { "c++" });
    Ok(())
}

fn output(program: &Path, arguments: &[&str]) -> Result<String, String> {
    match Command::new(program).args(arguments).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().into())
        }
        _ => Err(format!("`{} {}` failed", program.display(), arguments.join(" "))),
    }
}

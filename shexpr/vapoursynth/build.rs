//! Link options that let the plugin share a process with other copies of LLVM.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Nothing of LLVM's is exported. The library stays mapped when a core unloads it, since
        // LLVM and rayon leave state in the host's threads.
        println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

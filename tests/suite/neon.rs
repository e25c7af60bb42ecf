//! Runs AArch64 kernels under QEMU, while the rest of a run stays in this process.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use shbackends::cpu::{EmulatedCall, Emulator};
use shpix::prelude::*;
use shpix::{Emit, Instructions};

use crate::harness::Picture;
use crate::heap;

/// The emulated CPU, if the tests were asked to use it.
pub fn emulated() -> Option<Device> {
    heap::FILE.map(|_| Device::emulated_cpu(Instructions::Neon, Arc::new(Qemu)))
}

#[derive(Debug)]
struct Qemu;

/// A process that runs `neon.s`, and the directory that holds its program.
struct Server(Child, #[allow(dead_code)] tempfile::TempDir);

impl Drop for Server {
    /// Closes its input, at which it ends.
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

// SAFETY: the server shares the heap. It faults on any other address, and the call then panics.
unsafe impl Emulator for Qemu {
    fn load(&self, object: &[u8], functions: &[String]) -> shpix::Result<EmulatedCall> {
        let directory = tempfile::tempdir().unwrap();
        let source = format!(
            "HEAP = {}\nHEAP_BYTES = {}\nHEAP_FILE = {}\n{}\n.data\nfunctions: .quad {}\n",
            heap::START,
            heap::BYTES,
            heap::FILE.expect("the heap is shared"),
            include_str!("neon.s"),
            functions.join(", ")
        );
        std::fs::write(directory.path().join("server.s"), source).unwrap();
        std::fs::write(directory.path().join("kernel.o"), object).unwrap();
        let start = |line: &str| {
            let words: Vec<&str> = line.split(' ').collect();
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).current_dir(&directory);
            let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
            child.unwrap_or_else(|why| panic!("{line}: {why}; `make test-neon` installs it"))
        };
        // Nothing else is linked, so a kernel that calls a library fails here.
        for line in [
            "aarch64-linux-gnu-as server.s -o server.o",
            "aarch64-linux-gnu-ld -z noexecstack server.o kernel.o -o server",
        ] {
            assert!(start(line).wait().unwrap().success(), "{line}");
        }
        // The oldest AArch64 processors have NEON and no more.
        let server = Mutex::new(Server(start("qemu-aarch64 -cpu cortex-a53 server"), directory));
        Ok(Box::new(move |function, [a, b, c, d, e]| {
            let (Server(child, _), mut result) = (&mut *server.lock().unwrap(), [0; 4]);
            let request = [function as u64, a, b, c, d, e];
            child.stdin.as_ref().unwrap().write_all(bytemuck::bytes_of(&request)).unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut result).expect("the kernel crashed");
            i32::from_le_bytes(result)
        }))
    }
}

pixel_program! {
    fn darker(a: u8, b: u8) -> u8 {
        a.min(b)
    }
}

#[test]
fn each_instruction_set_is_generated_on_any_processor() {
    use Instructions::*;
    let picture = Picture::<u8>::noise(8, 8, 1, 1);
    for (instructions, minimum, register) in [
        (Sse2, "\tpminub", "%xmm"),
        (Sse4, "\tpminub", "%xmm"),
        (Avx2, "vpminub", "%ymm"),
        (Avx512, "vpminub", "%zmm"),
        (Neon, "umin", ".16b"),
    ] {
        let device = Device::emulated_cpu(instructions, Arc::new(Qemu));
        let kernel = device.load(&darker::program()).unwrap();
        let call = kernel.bind("a", &picture).bind("b", &picture);
        let code = call.emit(Emit::Assembly, &mut picture.clone()).unwrap();
        assert!(
            code.lines().any(|line| line.contains(minimum) && line.contains(register)),
            "{code}"
        );
    }
    assert_eq!(Device::cpu_with(Neon).is_ok(), cfg!(target_arch = "aarch64"));
}

//! Signals, full disks and closed pipes leave every file as it was.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGTERM};

use super::Folder;

const VIDEO: &[u8] = b"YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd";

/// A run that has begun to replace `out.y4m`, and waits for a second frame.
fn stalled(folder: &Folder) -> Child {
    folder.write("out.y4m", "old");
    let mut command = folder.command("apply invert,invert - -o out.y4m");
    // The tests may have been started in the background or by `nohup`, with signals ignored.
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            libc::signal(SIGINT, libc::SIG_DFL);
            libc::signal(SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(VIDEO).unwrap();
    let has_frame = |name: &String| name.starts_with(".shpix-") && folder.read(name) == VIDEO;
    while !folder.names().iter().any(has_frame) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

fn send(signal: i32, child: &Child) {
    // SAFETY: it takes no pointer, and the child keeps its id until it is waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn a_signal_leaves_the_old_output_and_nothing_else() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // In a pipeline, the signal ends the input too.
        for input_ends in [false, true] {
            let folder = Folder::new();
            let mut child = stalled(&folder);
            send(signal, &child);
            let _input = child.stdin.take().filter(|_| !input_ends);
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_eq!(folder.names(), ["a.png", "out.y4m"]);
            assert_eq!(folder.read("out.y4m"), b"old");
        }
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let folder = Folder::new().after("trap '' HUP");
    let mut child = stalled(&folder);
    send(SIGHUP, &child);
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("out.y4m"), VIDEO);
}

#[test]
fn a_full_disk_leaves_the_file_that_was_to_be_replaced() {
    let mut folder = Folder::new();
    let mut random = crate::harness::Random(1);
    let noise =
        image::RgbImage::from_fn(200, 200, |_, _| [0; 3].map(|_| random.bits() as u8).into());
    noise.save(folder.path("noise.png")).unwrap();
    let names = ["png", "jpg", "tiff", "webp", "bmp", "exr", "y4m"].map(|end| format!("b.{end}"));
    for name in &names[..6] {
        folder.succeeds(&format!("apply invert noise.png -o {name}"));
    }
    folder.write("b.y4m", [VIDEO, &b"FRAME\nabcd".repeat(500)].concat());
    for name in names {
        let before = folder.read(&name);
        // In blocks of 512 bytes: at once, and midway.
        for blocks in [0, before.len() / 1500] {
            folder = folder.after(&format!("ulimit -f {blocks}"));
            folder.fails(&format!("apply invert {name} -o {name}"), "cannot write b.");
            assert!(folder.read(&name) == before, "{name}");
        }
    }
}

#[test]
fn a_closed_pipe_gives_one_line_and_ends_a_listing_quietly() {
    let folder = Folder::new();
    folder.write("in.y4m", VIDEO);
    let ends = |line: &str| {
        let mut command = folder.command(line);
        // Made in the child, since another test's child could hold a copy of the reading end.
        // SAFETY: these calls may be made between `fork` and `exec`, and `ends` has room for two.
        unsafe {
            command.pre_exec(|| {
                let mut ends = [0; 2];
                libc::pipe(ends.as_mut_ptr());
                libc::close(ends[0]);
                libc::dup2(ends[1], libc::STDOUT_FILENO);
                Ok(())
            });
        }
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let formats = ["png", "jpg", "tiff", "webp", "bmp", "exr"];
    let pictures = formats.map(|format| format!("a.png --format {format}"));
    for input in pictures.iter().map(String::as_str).chain(["in.y4m"]) {
        let (status, error) = ends(&format!("apply invert {input} -o -"));
        assert!(error.contains("cannot write to standard output"), "{input}: {error}");
        assert_eq!((status, error.lines().count()), (Some(1), 1), "{input}: {error}");
    }
    for line in ["list", "apply invert a.png --emit graph"] {
        assert_eq!(ends(line), (Some(0), String::new()), "{line}");
    }
}

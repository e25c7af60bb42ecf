//! Runs the built `shpix` command on files that the tests make.

mod expr;
mod options;
mod pictures;
mod video;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use image::{DynamicImage, RgbaImage};
use tempfile::TempDir;

/// A folder for the command to run in.
struct Folder(TempDir);

impl Folder {
    /// One that holds `a.png`, an RGB picture.
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        pattern().into_rgb8().save(folder.path("a.png")).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn picture(&self, name: &str) -> DynamicImage {
        image::load_from_memory(&self.read(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shpix"));
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    fn ends(&self, status: i32, line: &str) -> (String, String) {
        let Output { status: actual, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(actual.code(), Some(status), "shpix {line}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> (String, String) {
        self.ends(0, line)
    }

    /// Checks for one line that has `message`, and that no file appears.
    #[track_caller]
    fn fails(&self, line: &str, message: &str) {
        let before = self.names();
        let (_, error) = self.ends(1, line);
        assert!(error.contains(message) && error.lines().count() == 1, "shpix {line}: {error}");
        assert_eq!(self.names(), before);
    }
}

/// An odd-sized picture in which no two channels are alike.
fn pattern() -> DynamicImage {
    let pixel = |x: u32, y: u32| [7 * x, 11 * y, 3 * (x + y), 255 - 5 * x].map(|v| v as u8).into();
    RgbaImage::from_fn(35, 21, pixel).into()
}

fn inverted(mut picture: DynamicImage) -> DynamicImage {
    picture.invert();
    picture
}

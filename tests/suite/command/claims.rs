//! Headers that claim more than their files hold, under a limit of 4 GiB.

use super::{Folder, pattern, tiff};

const SIDE: u32 = 20_000;

#[track_caller]
fn refused(file: &[u8], message: &str) {
    let folder = Folder::new().after("ulimit -v 4194304");
    folder.write("liar", file);
    folder.fails("apply invert liar -o out --threads 2", message);
    folder.fails("expr x liar -o out --threads 2", message);
}

/// A small, honest file with the deepest samples that its format has.
fn honest(extension: &str) -> Vec<u8> {
    let folder = Folder::new();
    pattern().into_rgba16().save(folder.path("a.png")).unwrap();
    folder.succeeds(&format!("apply invert a.png -o b.{extension}"));
    folder.read(&format!("b.{extension}"))
}

/// `file` with `bytes` written this far after the first `mark`.
fn patched(mut file: Vec<u8>, mark: &[u8], distance: usize, bytes: &[u8]) -> Vec<u8> {
    let at = file.windows(mark.len()).position(|found| found == mark).unwrap() + mark.len();
    file[at + distance..][..bytes.len()].copy_from_slice(bytes);
    file
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

#[test]
fn pictures_are_held_to_their_length() {
    let message = "claims 20000x20000 pixels";
    let png = patched(honest("png"), b"IHDR", 0, &SIDE.to_be_bytes().repeat(2));
    let checksum = crc32(&png[12..29]).to_be_bytes();
    let mut png = patched(png, b"IHDR", 13, &checksum);
    // Enough for so many pixels of one bit.
    png.resize(100_000, 0);
    refused(&png, message);

    let sides = (SIDE as u16).to_be_bytes().repeat(2);
    refused(&patched(honest("jpg"), &[0xff, 0xc0], 3, &sides), message);
    refused(&patched(honest("bmp"), b"BM", 16, &SIDE.to_le_bytes().repeat(2)), message);
    for compression in [1, 5, 8, 32773] {
        refused(&tiff(SIDE, [2, 4, 16], compression), message);
    }
    let corner = (SIDE - 1).to_le_bytes().repeat(2);
    // Without its optional `chunkCount`, nothing else in the header gives the lie away.
    let exr = patched(honest("exr"), b"chunk", 0, b"Notes");
    refused(&patched(exr, b"dataWindow\0box2i\0", 12, &corner), message);
    let lossy = b"RIFF\x16\0\0\0WEBPVP8 \x0a\0\0\0\x10\0\0\x9d\x01\x2a\xff\x3f\xff\x3f";
    refused(lossy, "claims 16383x16383 pixels");
}

#[test]
fn sizes_that_any_length_could_hold_are_held_to_the_memory() {
    let corner = (SIDE - 1).to_le_bytes().repeat(2);
    let window = patched(honest("exr"), b"displayWindow\0box2i\0", 12, &corner);
    refused(&window, "not enough memory for 20000x20000");
    refused(
        &patched(honest("webp"), b"VP8L", 5, &[0xfe, 0xbf, 0xff, 0x17]),
        "cannot decode this WEBP",
    );

    let folder = Folder::new().after("ulimit -v 4194304");
    pattern().into_rgba32f().save(folder.path("a.exr")).unwrap();
    let line = "apply resize a.exr -o b.exr -s width=20000 -s height=20000 --threads 2";
    folder.fails(line, "not enough memory for 20000x20000");
}

#[test]
fn videos_and_tables_take_memory_as_their_data_arrives() {
    let header = "YUV4MPEG2 W20000 H20000 C444p16\n";
    refused(format!("{header}FRAME\nabc").as_bytes(), "cut short of 20000x20000");

    let folder = Folder::new().after("ulimit -v 4194304");
    folder.write("empty.y4m", header);
    folder.succeeds("apply invert empty.y4m -o out.y4m --threads 2");
    assert_eq!(folder.read("out.y4m"), header.as_bytes());
    folder.write("liar.cube", "LUT_3D_SIZE 256\n0 0 0\n");
    folder
        .fails("apply lut a.png -o b.png -s table=liar.cube", "16777216 entries, but there are 1");
}

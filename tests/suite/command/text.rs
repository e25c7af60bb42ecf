//! Files that people type mean the same however an editor saves them.

use super::{Folder, inverted};

fn variants(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("# A note\r{}", text.replace('\n', "\r")).into(),
        text.replace('\n', "\t# 1 +\n\n#####\n  ").replace(' ', " \t\u{a0}").into(),
        [b"# Caf\xe9, in Latin-1\n", text.trim_end().as_bytes()].concat(),
    ]
}

#[track_caller]
fn each_inverts(text: &str, line: &str) {
    let folder = Folder::new();
    for variant in variants(text) {
        folder.write("typed", &variant);
        folder.succeeds(line);
        assert!(folder.picture("b.png") == inverted(folder.picture("a.png")), "{variant:?}");
    }
}

#[test]
fn expressions() {
    each_inverts("255 1 on#\n#on x -\n", "expr @typed a.png -o b.png");
}

#[test]
fn tables() {
    each_inverts("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n", "apply lut a.png -o b.png -s table=typed");
}

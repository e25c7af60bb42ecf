//! Y4M streams: any bytes give an error, or a header and frames that are written back unchanged.

use crate::y4m::{Frame, Header, SIGNATURE};

pub fn read(mut bytes: &[u8]) {
    let Ok(header) = Header::read(&mut bytes) else { return };
    let line = format!("{header}\n");
    // Bytes that are not UTF-8 grow when they are replaced, maybe past the longest line.
    if line.is_ascii() {
        let again = Header::read(&mut &line.as_bytes()[SIGNATURE.len()..]).unwrap();
        assert_eq!(format!("{again:?}"), format!("{header:?}"));
    }

    let mut frame = Frame::unread(&header);
    let mut before = bytes;
    while let Ok(true) = frame.read(&mut bytes) {
        assert!(frame.planes().all(|plane| plane.layout().is_ok()));
        let mut written = Vec::new();
        frame.write(&mut written).unwrap();
        assert!(!frame.tags.is_ascii() || written == before[..before.len() - bytes.len()]);
        before = bytes;
    }
}

use shpix::expr::{ArrayTooLong, Error, SingleExpr, Update, compile_single};

use super::options;
use crate::harness::{Everywhere, Picture};

/// Compiles for one clip, whose planes are 4x1 and 2x1.
fn compile(text: &str) -> Result<SingleExpr, Error> {
    compile_single(text, &options::<u8, f32>(1), &[vec![[4, 1], [2, 1]]])
}

/// The results, then each written plane, which starts as zeros.
#[track_caller]
fn run(text: &str) -> (SingleExpr, Vec<Vec<f32>>) {
    let expr = compile(text).unwrap_or_else(|error| panic!("{error}"));
    let planes = [Picture::row(&[3u8, 1, 3, 2], 1).raw(), Picture::row(&[50, 60], 1).raw()];
    let read = |&(_, plane): &(_, usize)| (["src0_0", "src0_1"][plane], (&planes[plane]).into());
    let bindings = Vec::from_iter(expr.reads.iter().map(read));
    let channels = expr.result_channels();
    let mut outputs = vec![Picture::row(&vec![0.0; channels], channels)];
    outputs
        .extend(expr.writes.iter().map(|&plane| Picture::row(&vec![0.0; planes[plane].width], 1)));
    let outputs = Everywhere::new(&expr.program).run_many(&bindings, &outputs);
    (expr, outputs.iter().map(Picture::packed).collect())
}

#[test]
fn pixels_are_read_and_written_by_plane() {
    let text = "9 0 x^1[] 1.5 0 @[]^0  2 0 x^0[] 0 0 @[]^0  1 nan 0 @[]^0  1 4 0 @[]^0
        7 1 0 @[]^1  width x:width^1 10 * + height^1 + 1 0 @[]^1";
    assert_eq!(run(text).1[1..], [vec![3.0, 0.0, 60.0, 0.0], vec![0.0, 25.0]]);
}

#[test]
fn properties_are_set_deleted_and_read_back() {
    let text = "2.5 A$i  1 B$ B$d  x.A x.B? + x.A? + C$af  0 0 x^0[] l# 1 D$ #l";
    let (expr, outputs) = run(text);
    let set = |value, integer, keeps_type| Update::Set { value, integer, keeps_type };
    let expected =
        [("A", set(2.5, true, false)), ("B", Update::Delete), ("C", set(3.5, false, true))];
    assert_eq!(expr.updates(&outputs[0]).unwrap(), expected);
}

#[test]
fn arrays_grow_and_keep_their_items() {
    let histogram = "4 h{}^ 0 i! #l  i@ 0 x^0[] dup h{}@ 1 + swap h{}!  i@ 1 + dup i! width < l#
        9 4 h{}!  5 h{}^  3 h{}@ 0 0 @[]^1  4 h{}@ 1 + 1 0 @[]^1";
    assert_eq!(run(histogram).1[1], [2.0, 1.0]);
    assert_eq!(run("0 0 x^0[] a{}^ 8 2 a{}! 8 3 a{}! 2 a{}@ 3 a{}@ + 0 0 @[]^1").1[1], [8.0, 0.0]);

    let (expr, outputs) = run("0 0 x^1[] 6 * a{}^");
    assert_eq!(expr.updates(&outputs[0]), Err(ArrayTooLong));
}

#[test]
fn mistakes_are_errors() {
    for (text, expected) in [
        ("1", "but must have 0"),
        ("x drop", "as in `x^0[]`"),
        ("1 0 0 @[]", "as in `@[]^0`"),
        ("X drop", "no current pixel"),
        ("0 0 x^2[] drop", "no plane 2 of a clip 0"),
        ("y:width drop", "no plane 0 of a clip 1"),
        ("1 A$ 1 A$i", "`A$i` at column 8: this property is also written with another type"),
        ("5000 a{}^", "at most 4096 items"),
    ] {
        let message = compile(text).expect_err(text).to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

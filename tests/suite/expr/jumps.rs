use shpix::graph::Statement;

use super::{check, compiled, options};
use crate::harness::Random;

#[test]
fn loops_carry_the_stack_variables_and_arrays() {
    check("x 3 i! #l 2 * i@ 1 - i! i@ l#", &[&[1.0]], &[8.0]);
    check("1 2 x i! #l swap i@ 1 - dup i! l# -", &[&[1.0, 2.0, 3.0]], &[1.0, -1.0, 1.0]);
    let squares = "a{}^4 0 i! #l i@ dup * i@ a{}! i@ 1 + dup i! 4 < l# x a{}@";
    check(squares, &[&[3.0, 2.0, 0.0]], &[9.0, 4.0, 0.0]);
}

#[test]
fn forward_jumps_make_no_loop() {
    let text = "x else# 10 1 end# #else 20 #end";
    check(text, &[&[0.0, 1.0]], &[10.0, 20.0]);
    let program = compiled(text, &options::<f32, f32>(1)).program;
    assert!(program.graph().unwrap().statements().all(|step| *step != Statement::Loop));
}

/// Each block changes a hash and may jump to any block, so loops cross and have several entries.
#[test]
fn random_jumps_follow_the_text() {
    let mut random = Random(5);
    let inputs = Vec::from_iter((0..40).map(|x| x as f32));
    for _ in 0..20 {
        let targets = Vec::from_iter((0..6).map(|_| random.below(6)));
        let block = |(at, target)| {
            format!("#b{at} 5 * {at} + 1023 bitand n@ 1 - n! dup 12 bitand n@ and b{target}# ")
        };
        let text = format!("12 n! x {}", String::from_iter(targets.iter().enumerate().map(block)));
        let follow = |&x: &f32| {
            let (mut hash, mut fuel, mut at) = (x as usize, 12, 0);
            while at < targets.len() {
                (hash, fuel) = ((hash * 5 + at) & 1023, fuel - 1);
                at = if hash & 12 > 0 && fuel > 0 { targets[at] } else { at + 1 };
            }
            hash as f32
        };
        check(&text, &[&inputs], &Vec::from_iter(inputs.iter().map(follow)));
    }
}

use shpix::expr::compile;

use super::options;
use crate::harness::Random;

fn message(text: &str) -> String {
    compile(text, &options::<u8, u8>(2)).expect_err(text).to_string()
}

#[test]
fn errors_quote_the_token_and_point_at_it() {
    let expected = "`é` at line 2, column 3: there is no such token\n  y é +\n    ^";
    assert_eq!(message("x\ny é +"), expected);
    for (text, expected) in [
        (" ", "at the end: the stack has 0 values"),
        ("x y", "at the end: the stack has 2 values"),
        ("x dup1", "`dup1` at column 3: it needs 2 values, but the stack has 1"),
        ("x swap99999999999999999999", "but the stack has 1"),
        ("z", "`z` at column 1: there is no clip 2"),
        ("src7.Name", "there is no clip 7"),
        ("x sort", "it needs a count"),
        ("x[1, 2]", "`]` is missing"),
        ("x[1,2]:q", "only `:c`"),
        ("x[1.5,2]", "two whole offsets"),
        ("v@", "the variable is not set anywhere"),
        ("x l# 1 v! #l v@", "`v@` at column 14: the variable is not set on every path"),
        ("x l# 1 #l", "`#l` at column 8: one path arrives with 0 values on the stack"),
        ("x x l#", "there is no such label"),
        ("#l #l x", "`#l` at column 4: this label is defined twice"),
        ("#l 1 l# x", "never ends"),
        ("0 a{}@", "the array is not declared"),
        ("a{}^2 a{}^2 x", "declared twice"),
        ("a{}^2 2 a{}@", "the index is not from 0 to 1"),
        ("a{}^0 x", "needs a length"),
    ] {
        assert!(message(text).contains(expected), "{text}: {}", message(text));
    }
}

#[test]
fn sizes_have_limits() {
    assert!(message(&"x ".repeat(70_000)).contains("at most 65536 tokens"));
    assert!(message(&("x l# ".repeat(3000) + "#l x")).contains("more than 2048 labels and jumps"));
    assert!(message(&format!("#l {} x", "x l# ".repeat(65))).contains("more than 64 jumps"));
    let reads = format!("a{{}}^4096 x {}", "a{}@ ".repeat(1000));
    assert!(message(&reads).contains("passes 262144 operations"));
}

#[test]
fn any_tokens_give_an_error_or_a_valid_program() {
    let tokens = "x y 1 0 0.5 X N x.P + pow ? not < bitand dup swap drop sort2 argmin2 argsort2 \
        v! v@ a{}^2 a{}! a{}@ #l l# #m m# x[] x[1,0] @[] ^exit^ 0x 0x.p x[ . # {}^";
    let (tokens, mut random) = (Vec::from_iter(tokens.split_whitespace()), Random(1));
    let mut valid = 0;
    for round in 0..30_000 {
        let picked = (0..1 + round % 7).map(|_| tokens[random.below(tokens.len())]);
        let text = format!("x y {}", Vec::from_iter(picked).join(" "));
        let mut options = options::<u8, u8>(2);
        options.integer_arithmetic = round % 2 == 0;
        if let Ok(expr) = compile(&text, &options) {
            assert!(expr.program.graph().is_ok(), "{text}: {}", expr.program);
            valid += 1;
        }
    }
    assert!(valid > 500, "{valid}");
}

//! The library against the values that Sh's regression tests expect.
//!
//! `SHPIX_SH_VECTORS` names a file with one JSON object on each line: `op`, `type`, `inputs`,
//! `expected`, `tolerance`, and for row-major matrices `shapes`. Where Sh's convention differs from
//! Rust's or glam's, the arguments are mapped here. Operations on constants give constants, so the
//! cases need no kernel.

use shpix::graph::{Constant, Scalar};
use shpix::prelude::*;

/// The text of a field that holds a string, a number, or lists of numbers.
fn field<'a>(line: &'a str, name: &str) -> &'a str {
    let rest = line.split_once(&format!("\"{name}\": ")).map_or("", |halves| halves.1);
    rest.split(", \"").next().unwrap().trim_matches(['"', '}'])
}

fn lists(text: &str) -> Vec<Vec<f64>> {
    let numbers = |list: &str| {
        list.split(['[', ']', ',', ' ']).filter_map(|number| number.parse().ok()).collect()
    };
    text.split("], [").map(numbers).collect()
}

fn value<E: Number>(number: f64) -> Val<E> {
    E::from_constant(Constant::float(Scalar::F64, number).cast(E::SCALAR)).into()
}

/// The first three inputs. A single number serves every component.
fn arguments<E: Number, const N: usize>(inputs: &[Vec<f64>]) -> [Tuple<E, N>; 3] {
    [0, 1, 2].map(|at| {
        let list = inputs.get(at).unwrap_or(&inputs[0]);
        Tuple::from_fn(|lane| value::<E>(list[lane % list.len()]))
    })
}

fn numeric<E: Number, const N: usize>(op: &str, inputs: &[Vec<f64>]) -> Option<Vec<Val<E>>> {
    let [a, b, c] = arguments::<E, N>(inputs);
    let (zero, one) = (Val::<E>::ZERO, Val::<E>::ONE);
    let vector = match op {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" => a / b,
        "neg" => -a,
        "abs" => a.abs(),
        "inc" => a + one,
        "dec" => a - one,
        "min" | "and" => a.min(b),
        "max" | "or" => a.max(b),
        "mod" => Tuple::select(b.cmplt(zero), -(-a).rem_euclid(b), a.rem_euclid(b)),
        "sign" => a.signum().replace_where(a.cmpeq(zero), zero),
        "clamp" => a.clamp(b, c),
        "pos" => a.max(zero),
        "sat" => a.min(one),
        "lt" => a.cmplt(b).cast::<E>(),
        "le" => a.cmple(b).cast::<E>(),
        "gt" => a.cmpgt(b).cast::<E>(),
        "ge" => a.cmpge(b).cast::<E>(),
        "eq" => a.cmpeq(b).cast::<E>(),
        "ne" => a.cmpne(b).cast::<E>(),
        "not" => a.cmple(zero).cast::<E>(),
        "cond" => Tuple::select(a.cmpgt(zero), b, c),
        "sort" => a.sorted(),
        "cross" => return Some(a.swizzle([0, 1, 2]).cross(b.swizzle([0, 1, 2])).to_array().into()),
        "fillcast3" => {
            return Some(a.swizzle([0, 1, 2].map(|at| (N - 1).min(at))).to_array().into());
        }
        "cast3" => {
            return Some(Matrix::from_col_vectors([a]).resize::<3, 1>().col(0).to_array().into());
        }
        "join" => {
            let (a, b) = (a.to_array(), b.to_array());
            return Some([&a[..inputs[0].len()], &b[..inputs[1].len()]].concat());
        }
        _ => {
            return Some(vec![match op {
                "sum" => a.element_sum(),
                "prod" => a.element_product(),
                "min_elem" | "all" => a.min_element(),
                "max_elem" | "any" => a.max_element(),
                "dot" => a.dot(b),
                "length_1" => a.manhattan_length(),
                "length_inf" => a.chebyshev_length(),
                "distance_1" => a.manhattan_distance(b),
                "distance_inf" => a.chebyshev_distance(b),
                _ => return None,
            }]);
        }
    };
    Some(vector.to_array().into())
}

fn real<const N: usize>(op: &str, inputs: &[Vec<f64>]) -> Option<Vec<Val<f32>>> {
    let [a, b, c] = arguments::<f32, N>(inputs);
    let vector = match op {
        "pow" => a.powf(b),
        "rcp" => a.recip(),
        "sqrt" => a.sqrt(),
        "rsqrt" => a.sqrt().recip(),
        "cbrt" => a.cbrt(),
        "exp" => a.exp(),
        "exp2" => a.exp2(),
        "exp10" => Tuple::<f32, N>::splat(10.0).powf(a),
        "log" => a.ln(),
        "log2" => a.log2(),
        "log10" => a.log10(),
        "sin" => a.sin(),
        "cos" => a.cos(),
        "tan" => a.tan(),
        "asin" => a.asin(),
        "acos" => a.acos(),
        "atan" => a.atan(),
        "atan2" => a.atan2(b),
        "sinh" => a.sinh(),
        "cosh" => a.cosh(),
        "tanh" => a.tanh(),
        "asinh" => a.asinh(),
        "acosh" => a.acosh(),
        "atanh" => a.atanh(),
        "mad" => a.mul_add(b, c),
        "floor" => a.floor(),
        "ceil" => a.ceil(),
        "round" => a.round(),
        "frac" => a.fract_gl(),
        "lerp" => c.lerp(b, a),
        "smoothstep" => c.smoothstep(a, b),
        "linstep" => a.linstep(b - c * 0.5, b + c * 0.5),
        "normalize" => a.normalize(),
        "reflect" => -a.reflect(b.normalize()),
        "refract" => (-a.normalize()).refract(b.normalize(), c[0].recip()),
        "faceforward" => b.faceforward(-a, b),
        "length" => return Some(vec![a.length()]),
        "distance" => return Some(vec![a.distance(b)]),
        "poly" => {
            let curve = a.polynomial(&b.to_array()[..inputs[1].len()]);
            return Some(curve.to_array()[..inputs[0].len()].into());
        }
        "lit" => {
            let shine = b[0].max(0.0).powf(c[0].clamp(-128.0, 128.0));
            return Some(vec![
                Val::ONE,
                a[0].max(0.0),
                a[0].cmpgt(0.0).select(shine, 0.0),
                Val::ONE,
            ]);
        }
        _ => return numeric::<f32, N>(op, inputs),
    };
    Some(vector.to_array().into())
}

/// Works in `N` by `N` matrices that the identity or zeros fill out, and cuts the result to `shape`.
fn matrix<const N: usize>(
    op: &str,
    inputs: &[Vec<f64>],
    shapes: &[Vec<f64>],
    shape: &[f64],
) -> Option<Vec<Val<f32>>> {
    let [a, b] = [0, inputs.len() - 1].map(|at| {
        let (rows, columns) = (shapes[at][0] as usize, *shapes[at].get(1).unwrap_or(&1.0) as usize);
        Matrix::<f32, N, N>::from_fn(|row, column| match row < rows && column < columns {
            true => inputs[at][row * columns + column] as f32,
            false => f32::from(row == column && op != "mat_mul"),
        })
    });
    let result = match op {
        "mat_add" => a + b,
        "mat_sub" => a - b,
        "mat_div" => a.zip_map(b, |a, b| a / b),
        "mat_neg" => -a,
        "mat_mul" | "mat_mul_padded" => a * b,
        "mat_vec_mul" => Matrix::from_col_vectors([a * b.col(0); N]),
        "vec_mat_mul" => Matrix::from_col_vectors([b.transpose() * a.col(0); N]),
        "scalar_mat_mul" => a[(0, 0)] * b,
        "mat_scalar_mul" => a * b[(0, 0)],
        "inverse" => a.inverse(),
        "adjoint" => a.adjugate(),
        "transpose" => a.transpose(),
        "det" => return Some(vec![a.determinant()]),
        "trace" => return Some(vec![a.trace()]),
        _ => return None,
    };
    let (rows, columns) = (shape[0] as usize, *shape.get(1).unwrap_or(&1.0) as usize);
    Some((0..rows * columns).map(|at| result[(at / columns, at % columns)]).collect())
}

fn host<E: Number>(values: Option<Vec<Val<E>>>) -> Option<Vec<f64>> {
    values?.into_iter().map(|value| value.cast::<f64>().to_host()).collect()
}

fn evaluate<const N: usize>(line: &str) -> Option<Vec<f64>> {
    let (op, inputs) = (field(line, "op"), lists(field(line, "inputs")));
    match (field(line, "type"), field(line, "shapes")) {
        ("f32", "") => host(real::<N>(op, &inputs)),
        ("f64", "") => host(numeric::<f64, N>(op, &inputs)),
        ("i32", "") => host(numeric::<i32, N>(op, &inputs)),
        ("i16", "") => host(numeric::<i16, N>(op, &inputs)),
        (_, shapes) => {
            host(matrix::<N>(op, &inputs, &lists(shapes), &lists(field(line, "expected_shape"))[0]))
        }
    }
}

#[test]
#[ignore = "needs the file that SHPIX_SH_VECTORS names"]
fn the_library_agrees_with_sh() {
    let path = std::env::var_os("SHPIX_SH_VECTORS").expect("SHPIX_SH_VECTORS is not set");
    let text = std::fs::read_to_string(path).unwrap();
    let agrees = |line: &&str| {
        let longest = lists(field(line, "inputs")).iter().map(Vec::len).max();
        let widest =
            lists(field(line, "shapes")).concat().into_iter().map(|size| size as usize).max();
        let sized = [
            evaluate::<1>,
            evaluate::<2>,
            evaluate::<3>,
            evaluate::<4>,
            evaluate::<5>,
            evaluate::<6>,
        ];
        let actual = sized[widest.or(longest).unwrap() - 1](line).unwrap_or_default();
        let expected = lists(field(line, "expected")).concat();
        let tolerance: f64 = field(line, "tolerance").parse().unwrap();
        let close = actual.len() == expected.len()
            && actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
        if !close {
            println!("{actual:?} for {line}");
        }
        close
    };
    let (agreeing, all) = (text.lines().filter(agrees).count(), text.lines().count());
    println!("{agreeing} of {all} cases agree");
    assert!(all > 0 && agreeing == all);
}

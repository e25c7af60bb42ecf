//! Every operation at every type, on awkward values, on every device.

use shpix::graph::*;
use shpix::prelude::{Device, Program};

use crate::harness::*;

/// The values at which operations go wrong, then random ones.
pub fn awkward(ty: Scalar, random: &mut Random) -> Constant {
    const FLOATS: [f64; 24] = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        0.49999997,
        3.0,
        127.5,
        255.0,
        300.0,
        65504.0,
        65520.0,
        8388609.0,
        2147483648.0,
        4294967296.0,
        1e19,
        3e38,
        1.7e308,
        6e-8,
        1e-40,
        1e-45,
        5e-324,
        f64::INFINITY,
        f64::NAN,
    ];
    let sign = [1, -1][random.below(2)];
    match (ty.is_float(), random.below(4)) {
        (_, 0) => Constant::from_bits(ty, random.bits()),
        (true, 1) => {
            Constant::float(ty, f64::from(random.unit()) * f64::from(sign << random.below(12)))
        }
        (true, _) => Constant::float(ty, FLOATS[random.below(FLOATS.len())] * f64::from(sign)),
        (false, 1) => {
            Constant::int(ty, (1 << random.below(ty.bits() as usize)) - random.below(2) as i128)
        }
        (false, _) => Constant::int(ty, random.below(9) as i128 - 4),
    }
}

/// Builds source graphs directly.
pub struct Sketch {
    pub graph: Graph,
    pub body: Vec<Statement>,
}

impl Sketch {
    pub fn new() -> Self {
        Self { graph: Graph::default(), body: Vec::new() }
    }

    pub fn port(&mut self, name: &str, scalar: Scalar, len: usize, kind: Kind) -> Operand {
        let var = self.graph.variable(scalar, len, kind.clone());
        let port = Port {
            name: name.into(),
            function: "sketch".into(),
            repeat: 1,
            slot: Slot::Variable(var),
        };
        self.graph.inputs.extend(matches!(kind, Kind::Input | Kind::InOut).then(|| port.clone()));
        self.graph.outputs.extend(matches!(kind, Kind::Output | Kind::InOut).then(|| port.clone()));
        self.graph.uniforms.extend(matches!(kind, Kind::Uniform(_)).then_some(port));
        self.graph.whole(var)
    }

    pub fn assign(&mut self, dest: &Operand, action: Action, operands: &[&Operand]) {
        self.body.push(Statement::Assign {
            dest: dest.clone(),
            action,
            operands: operands.iter().copied().cloned().collect(),
        });
    }

    pub fn map(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        let types: Vec<Scalar> =
            operands.iter().map(|operand| self.graph.scalar(operand)).collect();
        let dest = self.graph.local(
            op.result(&types).unwrap(),
            operands.iter().map(|operand| operand.width()).max().unwrap(),
        );
        self.assign(&dest, Action::Map(op), operands);
        dest
    }

    pub fn number(&mut self, ty: Scalar, value: i128) -> Operand {
        self.graph.constant(vec![Constant::int(ty, value)])
    }

    /// The `ty` whose bits are in two `u32`s.
    pub fn unpack(&mut self, words: &Operand, ty: Scalar) -> Operand {
        let (wide, shift) =
            (self.map(Op::Cast(Scalar::U64), &[words]), self.number(Scalar::U64, 32));
        let high = self.map(Op::Shl, &[&wide.pick([1]), &shift]);
        let bits = self.map(Op::Or, &[&wide.pick([0]), &high]);
        if ty == Scalar::Bool {
            let zero = self.number(Scalar::U64, 0);
            return self.map(Op::Ne, &[&bits, &zero]);
        }
        let bits = self.map(Op::Cast(ty.unsigned()), &[&bits]);
        self.map(Op::Bitcast(ty), &[&bits])
    }

    /// Writes the bits of `value` to two `u32`s, with every NaN as all ones.
    pub fn pack(&mut self, dest: &Operand, value: &Operand) {
        let ty = self.graph.scalar(value);
        let bits = if ty.is_float() {
            self.map(Op::Bitcast(ty.unsigned()), &[value])
        } else {
            value.clone()
        };
        let (bits, is_nan, ones) = (
            self.map(Op::Cast(Scalar::U64), &[&bits]),
            self.map(Op::Ne, &[value, value]),
            self.number(Scalar::U64, -1),
        );
        let bits = self.map(Op::Select, &[&is_nan, &ones, &bits]);
        let shifts =
            self.graph.constant([0, 32].map(|shift| Constant::int(Scalar::U64, shift)).to_vec());
        let halves = self.map(Op::Shr, &[&bits, &shifts]);
        self.assign(dest, Action::Map(Op::Cast(Scalar::U32)), &[&halves]);
    }

    pub fn finish(mut self) -> Program {
        let stage = self.graph.stages.insert(Stage {
            extent: Extent::Output,
            body: self.body,
            results: Vec::new(),
        });
        self.graph.order.push(stage);
        Program::new(self.graph)
    }
}

fn check(ty: Scalar) {
    const PIXELS: usize = 3000;
    let mut sketch = Sketch::new();
    let words = sketch.port("words", Scalar::U32, 6, Kind::Input);
    let [a, b, c] = [0, 2, 4].map(|at| sketch.unpack(&words.pick([at, at + 1]), ty));
    let condition = sketch.map(Op::Lt, &[&a, &c]);
    let mut ops = Vec::new();
    // `elementary` tests the long formulas, which are made of the operations here.
    let is_long = |op: &Op| op.is_library() && *op != Op::CopySign;
    for op in Op::all().filter(|op| !matches!(op, Op::CastInRange(_)) && !is_long(op)) {
        let operands = &[if op == Op::Select { &condition } else { &a }, &b, &c][..op.arity()];
        let raw_nan = matches!(op, Op::Bitcast(to) if ty.is_float() && !to.is_float());
        if !raw_nan
            && op
                .result(
                    &operands
                        .iter()
                        .map(|operand| sketch.graph.scalar(operand))
                        .collect::<Vec<_>>(),
                )
                .is_some()
        {
            let (result, out) = (
                sketch.map(op, operands),
                sketch.port(&format!("{op:?}"), Scalar::U32, 2, Kind::Output),
            );
            sketch.pack(&out, &result);
            ops.push(op);
        }
    }

    let mut random = Random(ty as u64);
    let mut values: Vec<Constant> = (0..3 * PIXELS).map(|_| awkward(ty, &mut random)).collect();
    // An addend that nearly cancels the product shows whether `fma` rounds once.
    for triple in values.chunks_mut(3).step_by(3).filter(|_| ty.is_float()) {
        triple[2] = Op::Neg.evaluate(&[Op::Mul.evaluate(&triple[..2])]);
    }
    let input = Picture::row(
        &values
            .iter()
            .flat_map(|value| [value.bits() as u32, (value.bits() >> 32) as u32])
            .collect::<Vec<_>>(),
        6,
    );
    let program = sketch.finish();
    let run = |device: &Device| {
        let mut outputs = vec![Picture::<u32>::noise(PIXELS, 1, 2, 1); ops.len()];
        device
            .load(&program)
            .unwrap()
            .bind("words", &input)
            .run(outputs.iter_mut().collect::<Vec<_>>())
            .unwrap();
        outputs
    };
    let expected = Everywhere::on(Vec::new(), &program).run_many(
        &[("words", (&input).into())],
        &vec![Picture::<u32>::noise(PIXELS, 1, 2, 1); ops.len()],
    );
    for device in [compiled_devices(), instruction_sets()].concat() {
        for ((op, actual), expected) in ops.iter().zip(run(&device)).zip(&expected) {
            for (x, operands) in values.chunks(3).enumerate() {
                assert_eq!(
                    actual.pixel(x, 0),
                    expected.pixel(x, 0),
                    "{op:?} of {:?} on {device}",
                    &operands[..op.arity()]
                );
            }
        }
    }
}

macro_rules! types {
    ($($name:ident $ty:ident)*) => {$(
        #[test]
        fn $name() {
            check(Scalar::$ty);
        }
    )*};
}

types!(on_bool Bool on_i8 I8 on_i16 I16 on_i32 I32 on_i64 I64 on_u8 U8 on_u16 U16 on_u32 U32 on_u64 U64 on_f16 F16 on_f32 F32 on_f64 F64);

#[test]
fn the_table_gives_the_documented_results() {
    let (int, float) =
        (|value| Constant::int(Scalar::I32, value), |value| Constant::float(Scalar::F32, value));
    let (least, byte) = (int(i32::MIN.into()), |value| Constant::int(Scalar::U8, value));
    let cases: &[(Op, &[Constant], Constant)] = &[
        (Op::Rem, &[int(7), int(0)], int(0)),
        (Op::Div, &[int(7), int(0)], int(0)),
        (Op::Div, &[least, int(-1)], least),
        (Op::Div, &[int(-1), int(2)], int(0)),
        (Op::Rem, &[int(-1), int(2)], int(-1)),
        (Op::Shl, &[int(1), int(40)], int(256)),
        (Op::Add, &[int(i32::MAX.into()), int(1)], least),
        (Op::Min, &[float(1.0), float(f64::NAN)], float(1.0)),
        (Op::Max, &[float(f64::NAN), float(1.0)], float(1.0)),
        (Op::Min, &[float(-0.0), float(0.0)], float(0.0)),
        (Op::Round, &[float(-2.5)], float(-3.0)),
        (Op::CopySign, &[float(2.0), float(-f64::NAN)], float(2.0)),
        (Op::CopySign, &[float(2.0), float(-0.0)], float(-2.0)),
        (Op::Cast(Scalar::U8), &[float(f64::NAN)], byte(0)),
        (Op::Cast(Scalar::U8), &[float(-1.0)], byte(0)),
        (Op::Cast(Scalar::U8), &[float(300.0)], byte(255)),
        (Op::Cast(Scalar::U8), &[int(300)], byte(44)),
    ];
    for (op, operands, expected) in cases {
        assert_eq!(op.evaluate(operands), *expected, "{op:?} of {operands:?}");
    }
}

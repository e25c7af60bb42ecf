//! Turns a function's parameters and result into a program's ports.

use crate::graph::{Action, Kind, Operand, Slot, Type};
use crate::lang::{IntoPixel, Pixel, fill, handles, port_types};
use crate::lang::{Mipmap, Scatter, Texture, Texture1D, Texture3D, TextureCube};
use crate::program::Program;
use crate::record::{self, Handle, Recorder};

/// Builds the program of the function called `name`. `body` declares its ports and calls it.
#[track_caller]
pub fn build(name: &str, body: impl FnOnce(&mut Signature)) -> Program {
    Program::from_result(record::record(name, || {
        let mut signature = Signature { writes: Vec::new() };
        body(&mut signature);
        record::with(|recorder| {
            // An in-out may be the source of another output, so read them all before any is written.
            let read = |(dest, value): (Operand, Vec<Handle>)| {
                let scalar = recorder.graph.scalar(&dest);
                (recorder.assign(scalar, value.len(), Action::Move, &[(scalar, &value)]), dest)
            };
            for (value, dest) in signature.writes.into_iter().map(read).collect::<Vec<_>>() {
                recorder.push(crate::graph::Statement::copy(dest, value));
            }
        });
    }))
}

/// The type of a parameter that an image is bound to.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be a program's input")]
pub trait Parameter {
    fn declare(name: &str) -> Self;
}

impl<P: Pixel> Parameter for P {
    fn declare(name: &str) -> P {
        declare(name, |_| Kind::Input).0
    }
}

macro_rules! images {
    ($($image:ident)*) => {$(
        impl<P: Pixel> Parameter for $image<P> {
            fn declare(name: &str) -> Self {
                $image::declare(name)
            }
        }
    )*};
}

images!(Texture Texture1D Texture3D TextureCube Mipmap Scatter);

/// Adds the ports of a `P`, and returns its value and their variables.
fn declare<P: Pixel>(name: &str, mut kind: impl FnMut(Type) -> Kind) -> (P, Vec<Operand>) {
    let (mut all, mut variables) = (Vec::new(), Vec::new());
    for (name, ty) in port_types::<P>(name) {
        let (kind, start) = (kind(ty), all.len());
        all.resize(start + ty.len, Handle::STRAY);
        record::with(|recorder| {
            let variable = add_port(recorder, name, ty, kind);
            recorder.name(&variable, &mut all[start..]);
            variables.push(variable);
        });
    }
    (fill(all), variables)
}

fn add_port(recorder: &mut Recorder, mut name: String, ty: Type, kind: Kind) -> Operand {
    if kind == Kind::Output {
        name = name.strip_prefix('.').map_or(format!("out{name}"), String::from);
    }
    let var = recorder.graph.variable(ty.scalar, ty.len, kind.clone());
    let (port, graph) = (recorder.port(name, Slot::Variable(var)), &mut recorder.graph);
    match kind {
        Kind::Input => graph.inputs.push(port),
        Kind::Output => graph.outputs.push(port),
        Kind::InOut => {
            graph.inputs.push(port.clone());
            graph.outputs.push(port);
        }
        _ => graph.uniforms.push(port),
    }
    graph.whole(var)
}

/// The outputs of the program that is being built.
pub struct Signature {
    writes: Vec<(Operand, Vec<Handle>)>,
}

impl Signature {
    pub fn uniform<P: Pixel>(&self, name: &str) -> P {
        declare(name, |_| Kind::Uniform(None)).0
    }

    pub fn uniform_or<P: Pixel, D: IntoPixel<Pixel = P>>(
        &self,
        name: &str,
        default: impl FnOnce() -> D,
    ) -> P {
        let mut default = handles(record::outside(default).into_pixel()).into_iter();
        let kind = |ty: Type| {
            let values: Option<Vec<_>> =
                default.by_ref().take(ty.len).map(|handle| handle.as_constant(ty.scalar)).collect();
            if values.is_none() {
                record::fail(format!("the default of `{name}` must be a constant"));
            }
            Kind::Uniform(values)
        };
        declare(name, kind).0
    }

    /// The value on entry, and the variables to give to [`write`](Self::write) on exit.
    pub fn in_out<P: Pixel>(&self, name: &str) -> (P, Vec<Operand>) {
        declare(name, |_| Kind::InOut)
    }

    pub fn write(&mut self, (value, variables): (impl Pixel, Vec<Operand>)) {
        let mut value = handles(value).into_iter();
        self.writes.extend(variables.into_iter().map(|dest| {
            let part = value.by_ref().take(dest.width()).collect();
            (dest, part)
        }));
    }

    pub fn output<P: Pixel>(&mut self, value: P) {
        self.write((value, declare::<P>("", |_| Kind::Output).1));
    }
}

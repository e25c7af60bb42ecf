//! What an expression reads and writes outside itself. Each port is declared at its first use.

use std::collections::{BTreeMap, HashMap};

use shcore::graph::*;
use shcore::sampling::Wrap;
use shcore::term::Term;
use shcore::{Constant, Program, Scalar};

use crate::arithmetic::{float, integer};
use crate::writer::Writer;
use crate::{Expr, Options, Property, SampleKind};

pub struct Ports<'w> {
    writer: &'w Writer,
    options: &'w Options,
    clips: BTreeMap<usize, TextureId>,
    frame_number: Option<VarId>,
    properties: Vec<Property>,
    property_uniforms: HashMap<(usize, &'w str, bool), VarId>,
    /// The output, if it is written at any position.
    target: Option<TextureId>,
}

fn port(name: &str, slot: Slot) -> Port {
    Port { name: name.into(), function: "expr".into(), repeat: 1, slot }
}

fn texture(writer: &Writer, scalar: Scalar) -> TextureId {
    writer.graph().textures.insert(Texture { ty: Type { scalar, len: 1 }, source: None })
}

fn uniform(writer: &Writer, name: &str, default: Constant) -> VarId {
    let var = writer.variable(default.ty(), Kind::Uniform(Some(vec![default])));
    writer.graph().uniforms.push(port(name, Slot::Variable(var)));
    var
}

impl<'w> Ports<'w> {
    pub fn new(writer: &'w Writer, options: &'w Options) -> Self {
        Self {
            writer,
            options,
            clips: BTreeMap::new(),
            frame_number: None,
            properties: Vec::new(),
            property_uniforms: HashMap::new(),
            target: None,
        }
    }

    pub fn sample(
        &mut self,
        clip: usize,
        addressing: Addressing,
        wrap: Wrap,
        at: [Term<'w>; 2],
    ) -> Term<'w> {
        let scalar = match self.options.clips[clip] {
            SampleKind::Integer(_) if self.options.integer_arithmetic => Scalar::U32,
            _ => Scalar::F32,
        };
        let texture = *self.clips.entry(clip).or_insert_with(|| texture(self.writer, scalar));
        let lookup = Lookup { texture, channel: 0, addressing, wrap };
        let sample = self.writer.compute(scalar, Action::Lookup(lookup), &at);
        if scalar.is_float() { sample } else { sample.cast(Scalar::I32) }
    }

    pub fn coord(&self, axis: Axis) -> Term<'w> {
        self.writer.compute(Scalar::I32, Action::Coord(axis), &[])
    }

    pub fn size(&self, axis: Axis) -> Term<'w> {
        self.writer.compute(Scalar::I32, Action::Size(Extent::Output, axis), &[])
    }

    pub fn frame_number(&mut self) -> Term<'w> {
        let declare = || uniform(self.writer, "N", Constant::zero(Scalar::I32));
        self.writer.read(*self.frame_number.get_or_insert_with(declare))
    }

    pub fn property(&mut self, clip: usize, name: &'w str, exists_only: bool) -> Term<'w> {
        let var = self.property_uniforms.entry((clip, name, exists_only)).or_insert_with(|| {
            // A property's own name may hold characters that mean something in a port's.
            let port = format!("property{}", self.properties.len());
            let absent = if exists_only { 0.0 } else { f64::NAN };
            let var = uniform(self.writer, &port, Constant::float(Scalar::F32, absent));
            self.properties.push(Property { clip, name: name.into(), exists_only, port });
            var
        });
        self.writer.read(*var)
    }

    pub fn scatter(&mut self, [x, y]: [Term<'w>; 2], value: Term<'w>) {
        let target = *self.target.get_or_insert_with(|| texture(self.writer, Scalar::F32));
        let operands = [x, y, float(value)].map(|term| self.writer.operand(term)).into();
        self.writer.push(Statement::Effect { effect: Effect::Scatter(target), operands });
    }

    /// Stores this pixel's `value`, unless it is `skipped`, and ends the program.
    pub fn finish(mut self, value: Term<'w>, skipped: Option<Term<'w>>) -> Expr {
        let writer = self.writer;
        let output = if let Some(target) = self.target {
            // One image cannot be two outputs, so the pixel's own store is its last scatter.
            let [x, y] = Axis::BOTH.map(|axis| self.coord(axis));
            self.scatter([skipped.map_or(x, |skipped| skipped.select(-1, x)), y], value);
            Slot::Texture(target)
        } else {
            let value = self.storable(value);
            let output = writer.variable(value.ty(), Kind::Output);
            writer.write(output, value);
            if let Some(skipped) = skipped {
                writer.when(skipped, || writer.push(Statement::Discard));
            }
            Slot::Variable(output)
        };
        let mut graph = writer.finish();
        graph.outputs.push(port("dst", output));
        let input = |(clip, &id)| port(&format!("src{clip}"), Slot::Texture(id));
        graph.inputs = self.clips.iter().map(input).collect();
        Expr {
            program: Program::new(graph),
            clips: self.clips.into_keys().collect(),
            frame_number: self.frame_number.is_some(),
            properties: self.properties,
            may_skip_pixels: skipped.is_some(),
        }
    }

    fn storable(&self, value: Term<'w>) -> Term<'w> {
        match self.options.output {
            SampleKind::Float(_) => float(value),
            _ if value.ty().is_float() => value,
            // Samples of 32 bits wrap as they are loaded, and this undoes it.
            SampleKind::Integer(32) if self.options.integer_arithmetic => {
                integer(value).cast(Scalar::U32)
            }
            SampleKind::Integer(_) => integer(value),
        }
    }
}

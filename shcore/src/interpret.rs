//! The reference interpreter: it runs a source graph as it stands, one pixel at a time.

use std::collections::HashMap;

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use crate::bind::{Bindings, Bound, Root, Sizes, Values};
use crate::error::{Error, Result};
use crate::graph::*;
use crate::scalar::{Constant, Scalar};
use crate::term::{Evaluator, Term};

/// Runs the program that `bindings` were checked against.
pub fn run(bindings: &mut Bindings<'_>) -> Result<()> {
    if bindings.is_empty() {
        return Ok(());
    }
    let graph = bindings.interface().graph();
    let mut world = World::new(
        graph,
        bindings.inputs(),
        bindings.uniforms(),
        bindings.sizes(),
        bindings.iteration_limit(),
    );
    for &stage in graph.order.iter().filter(|&&stage| graph.stages[stage].extent != Extent::Once) {
        let [width, height] = world.size(Extent::Stage(stage))?;
        let mut machine = Machine::new(&world, stage)?;
        let pixels = (0..width * height).map(|index| machine.pixel([index % width, index / width]));
        let pixels = pixels.collect::<Result<_>>()?;
        world.computed.insert(stage, pixels);
    }

    let pixels = world.computed.remove(graph.main()).unwrap_or_default();
    let [width, _] = bindings.sizes().of(Root::Output);
    for (index, pixel) in pixels.into_iter().enumerate() {
        let Some(mut values) = pixel.map(IntoIterator::into_iter) else { continue };
        for port in 0..graph.outputs.len() {
            let layout = *bindings.outputs()[port].layout();
            for (channel, value) in values.by_ref().take(layout.format.channels).enumerate() {
                let sample = Evaluator::value(layout.format.encode(Evaluator::term(value)));
                let bytes = &mut bindings.output_bytes(port)
                    [layout.sample(index % width, index / width, channel)];
                bytes.copy_from_slice(&sample.bits().to_le_bytes()[..bytes.len()]);
            }
        }
    }
    Ok(())
}

/// The width and height that a stage of extent `Once` gives.
pub(crate) fn compute_size(
    graph: &Graph,
    stage: StageId,
    uniforms: &[Values],
    sizes: &Sizes,
    limit: u32,
) -> Result<[i128; 2]> {
    let world = World::new(graph, &[], uniforms, sizes, limit);
    let results = Machine::new(&world, stage)?.pixel([0, 0])?.unwrap_or_default();
    Ok([0, 1].map(|axis| results.get(axis).map_or(0, |side| side.as_int())))
}

/// The components of a pixel's results, or `None` if it was discarded.
type Results = Option<Values>;

/// What all stages share.
struct World<'a> {
    graph: &'a Graph,
    inputs: HashMap<Slot, &'a Bound<&'a [u8]>>,
    uniforms: HashMap<Slot, &'a Values>,
    sizes: &'a Sizes,
    iteration_limit: u32,
    computed: SecondaryMap<StageId, Vec<Results>>,
}

impl<'a> World<'a> {
    fn new(
        graph: &'a Graph,
        inputs: &'a [Bound<&'a [u8]>],
        uniforms: &'a [Values],
        sizes: &'a Sizes,
        iteration_limit: u32,
    ) -> Self {
        let slots = |ports: &'a [Port]| ports.iter().map(|port| port.slot);
        let inputs = slots(&graph.inputs).zip(inputs).collect();
        let uniforms = slots(&graph.uniforms).zip(uniforms).collect();
        Self { graph, inputs, uniforms, sizes, iteration_limit, computed: SecondaryMap::new() }
    }

    fn size(&self, extent: Extent) -> Result<[usize; 2]> {
        Ok(self.sizes.of(Root::of(self.graph, extent)?))
    }

    fn lookup(
        &self,
        lookup: &Lookup,
        at: [Constant; 2],
        pixel: [usize; 2],
        count: usize,
    ) -> Result<Values> {
        let texture = &self.graph.textures[lookup.texture];
        let size = self.size(Extent::Texture(lookup.texture))?;
        let int = |value: usize| Evaluator::term(Constant::int(Scalar::I32, value as i128));
        let mut fetch = |at: &[Term<'static>]| -> Vec<Term<'static>> {
            let [x, y] = [0, 1].map(|axis| {
                Evaluator::value(lookup.wrap.apply(at[axis], int(size[axis]))).bits() as usize
            });
            let channel = |channel| match texture.source {
                Some((stage, first)) => self.computed[stage][y * size[0] + x]
                    .as_ref()
                    .expect("verified")[first + channel],
                None => read(
                    self.inputs[&Slot::Texture(lookup.texture)],
                    [x, y],
                    channel,
                    texture.ty.scalar,
                ),
            };
            (lookup.channel..lookup.channel + count).map(channel).map(Evaluator::term).collect()
        };
        let at = at.map(Evaluator::term);
        let texel = match lookup.addressing {
            Addressing::Fetch => fetch(&at),
            Addressing::Offset => fetch(&[0, 1].map(|axis| int(pixel[axis]) + at[axis])),
            Addressing::Sample(filter) => {
                filter.sample(&[0, 1].map(|axis| (at[axis], int(size[axis]))), &mut fetch)
            }
        };
        Ok(texel.into_iter().map(Evaluator::value).collect())
    }
}

fn read(image: &Bound<&[u8]>, [x, y]: [usize; 2], channel: usize, to: Scalar) -> Constant {
    let layout = image.layout();
    let bytes = &image.bytes()[layout.sample(x, y, channel)];
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let sample = Evaluator::term(Constant::from_bits(layout.format.sample, bits));
    Evaluator::value(layout.format.decode(sample, to))
}

/// Runs one stage.
struct Machine<'a> {
    world: &'a World<'a>,
    body: &'a [Statement],
    /// For `If` its `Else`, for `Else` its `EndIf`, and for `Repeat` its `Loop`.
    partners: Vec<usize>,
    results: Vec<Operand>,
    inputs: Vec<VarId>,
    /// Where each variable starts in `memory`.
    places: SecondaryMap<VarId, usize>,
    initial: Vec<Constant>,
    memory: Vec<Constant>,
}

impl<'a> Machine<'a> {
    fn new(world: &'a World<'a>, stage: StageId) -> Result<Self> {
        let graph = world.graph;
        let body = &graph.stages[stage].body[..];
        let results: Vec<Operand> =
            graph.results(stage).into_iter().map(|var| graph.whole(var)).collect();
        let (mut places, mut initial, mut inputs) = (SecondaryMap::new(), Vec::new(), Vec::new());
        for var in
            body.iter().flat_map(Statement::operands).chain(&results).map(|operand| operand.var)
        {
            if places.contains_key(var) {
                continue;
            }
            places.insert(var, initial.len());
            let Variable { ty, kind } = &graph.variables[var];
            match kind {
                Kind::Constant(values) => initial.extend(values),
                Kind::Uniform(_) => initial.extend(world.uniforms[&Slot::Variable(var)]),
                _ => initial.extend(std::iter::repeat_n(Constant::zero(ty.scalar), ty.len)),
            }
            if matches!(kind, Kind::Input | Kind::InOut) {
                inputs.push(var);
            }
        }
        let memory = initial.clone();
        Ok(Self { world, body, partners: partners(body), results, inputs, places, initial, memory })
    }

    fn pixel(&mut self, pixel: [usize; 2]) -> Result<Results> {
        self.memory.copy_from_slice(&self.initial);
        for &var in &self.inputs {
            let (image, ty) =
                (self.world.inputs[&Slot::Variable(var)], self.world.graph.variables[var].ty);
            for channel in 0..ty.len {
                self.memory[self.places[var] + channel] = read(image, pixel, channel, ty.scalar);
            }
        }

        let mut iterations: Vec<u32> = Vec::new();
        let mut discarded = false;
        let mut at = 0;
        while let Some(statement) = self.body.get(at) {
            match statement {
                Statement::Assign { dest, action, operands } => {
                    for (lane, value) in
                        self.compute(action, operands, dest.width(), pixel)?.into_iter().enumerate()
                    {
                        self.memory[self.places[dest.var] + dest.at(lane)] = value;
                    }
                }
                Statement::If(condition) if self.get(condition, 0).is_true() => {}
                Statement::If(_) | Statement::Else => at = self.partners[at],
                Statement::EndIf => {}
                Statement::Loop => iterations.push(1),
                Statement::Repeat(condition) => {
                    let count = iterations.pop().unwrap_or_default();
                    if self.get(condition, 0).is_true() {
                        if count >= self.world.iteration_limit {
                            return Err(Error::IterationLimit(self.world.iteration_limit));
                        }
                        iterations.push(count + 1);
                        at = self.partners[at];
                    }
                }
                Statement::Discard => discarded = true,
            }
            at += 1;
        }
        Ok((!discarded).then(|| self.components(&self.results).collect()))
    }

    fn get(&self, operand: &Operand, lane: usize) -> Constant {
        self.memory[self.places[operand.var] + operand.at(lane)]
    }

    fn components(&self, operands: &[Operand]) -> impl Iterator<Item = Constant> {
        operands
            .iter()
            .flat_map(move |operand| (0..operand.width()).map(move |lane| self.get(operand, lane)))
    }

    fn compute(
        &self,
        action: &Action,
        operands: &[Operand],
        count: usize,
        pixel: [usize; 2],
    ) -> Result<Values> {
        let lane = |lane| {
            operands.iter().map(|operand| self.get(operand, lane)).collect::<SmallVec<[_; 3]>>()
        };
        let int = |value: usize| Values::from_elem(Constant::int(Scalar::I32, value as i128), 1);
        Ok(match action {
            Action::Move => (0..count).map(|index| lane(index)[0]).collect(),
            Action::Map(op) => (0..count).map(|index| op.evaluate(&lane(index))).collect(),
            Action::Fold(op) => {
                self.components(operands).reduce(|a, b| op.evaluate(&[a, b])).into_iter().collect()
            }
            Action::Coord(axis) => int(pixel[*axis as usize]),
            Action::Size(extent, axis) => int(self.world.size(*extent)?[*axis as usize]),
            Action::Lookup(lookup) => self.world.lookup(
                lookup,
                [0, 1].map(|axis| self.get(&operands[axis], 0)),
                pixel,
                count,
            )?,
            Action::Table(entries) => {
                let index = lane(0)[0].as_int().clamp(0, entries.len() as i128 - 1);
                Values::from_elem(entries[index as usize], 1)
            }
        })
    }
}

fn partners(body: &[Statement]) -> Vec<usize> {
    let mut partners = vec![0; body.len()];
    let mut open = Vec::new();
    for (index, statement) in body.iter().enumerate() {
        match statement {
            Statement::Else | Statement::EndIf => partners[open.pop().unwrap_or(index)] = index,
            Statement::Repeat(_) => partners[index] = open.pop().unwrap_or(index),
            _ => {}
        }
        if matches!(statement, Statement::If(_) | Statement::Else | Statement::Loop) {
            open.push(index);
        }
    }
    partners
}

//! Checks the invariants of a source graph, on which every later pass relies:
//!
//! - There is a stage, no stage is listed twice, and a stage reads only textures of earlier ones.
//! - Every id names something, and every swizzle and mask is non-empty and within its variable.
//! - A write mask repeats no component, and constants are never written.
//! - Operand types and widths are those that the action takes.
//! - Regions nest, every `If` has one `Else`, and a condition is one `bool`.
//! - Only the last stage discards or scatters, and a stage of extent `Once` reads no pixel.
//! - A texture that is counted in is the one `u32` of an earlier stage, read only by later ones.
//! - Inputs, outputs, uniforms and bound textures are exactly those that the ports list.

use std::collections::HashSet;

use super::*;
use crate::error::{Error, Result};

type Check = Result<(), String>;

fn ensure(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

impl Graph {
    /// Checks that the graph is well formed.
    pub fn verify(&self) -> Result<()> {
        Verifier::new(self).run().map_err(Error::Invalid)
    }
}

struct Verifier<'a> {
    graph: &'a Graph,
    /// The stages before the one being checked.
    earlier: HashSet<StageId>,
    /// What the caller binds or an earlier stage produces.
    declared: HashSet<Slot>,
}

impl<'a> Verifier<'a> {
    fn new(graph: &'a Graph) -> Self {
        Self { graph, earlier: HashSet::new(), declared: HashSet::new() }
    }

    fn run(mut self) -> Check {
        let graph = self.graph;
        ensure(!graph.order.is_empty(), "there is no stage")?;
        ensure(graph.order.iter().all(|&id| graph.stages.contains_key(id)), "a stage is missing")?;
        self.ports(&graph.inputs, |kind| matches!(kind, Kind::Input | Kind::InOut), true)?;
        self.ports(&graph.outputs, |kind| matches!(kind, Kind::Output | Kind::InOut), true)?;
        self.ports(&graph.uniforms, |kind| matches!(kind, Kind::Uniform(_)), false)?;
        for variable in graph.variables.values() {
            ensure(variable.ty.len > 0, "a variable has no components")?;
            if let Kind::Constant(values) | Kind::Uniform(Some(values)) = &variable.kind {
                let typed = values.iter().all(|value| value.ty() == variable.ty.scalar);
                ensure(
                    typed && values.len() == variable.ty.len,
                    "values do not fit their variable",
                )?;
            }
        }
        for (number, &id) in graph.order.iter().enumerate() {
            self.stage(id).map_err(|problem| format!("stage {number}: {problem}"))?;
            ensure(self.earlier.insert(id), "a stage is listed twice")?;
        }
        Ok(())
    }

    fn ports(&mut self, ports: &[Port], fits: fn(&Kind) -> bool, textures: bool) -> Check {
        let mut listed = HashSet::new();
        for port in ports {
            let valid = match port.slot {
                Slot::Variable(var) => self.graph.variables.get(var).is_some_and(|v| fits(&v.kind)),
                Slot::Texture(id) => {
                    textures && self.graph.textures.get(id).is_some_and(|t| t.source.is_none())
                }
            };
            ensure(
                valid && listed.insert(port.slot),
                &format!("port `{}` is wrong", port.full_name()),
            )?;
        }
        self.declared.extend(listed);
        Ok(())
    }

    fn stage(&mut self, id: StageId) -> Check {
        let stage = &self.graph.stages[id];
        for &result in &stage.results {
            let output = self.graph.variables.get(result).is_some_and(|v| v.kind == Kind::Output);
            ensure(output, "a result is not an output")?;
            self.declared.insert(Slot::Variable(result));
        }
        self.extent(stage.extent)?;
        let mut open = Vec::new();
        for (index, statement) in stage.body.iter().enumerate() {
            self.statement(id, statement, &mut open)
                .map_err(|problem| format!("statement {index}: {problem}"))?;
        }
        ensure(open.is_empty(), "a region is not closed")
    }

    fn statement(
        &self,
        stage: StageId,
        statement: &'a Statement,
        open: &mut Vec<&'a Statement>,
    ) -> Check {
        let graph = self.graph;
        statement.operands().try_for_each(|operand| self.operand(operand))?;
        if let Statement::If(test) | Statement::Repeat(test) = statement {
            ensure(
                test.width() == 1 && graph.scalar(test) == Scalar::Bool,
                "a condition is not one bool",
            )?;
        }
        if graph.stages[stage].extent == Extent::Once {
            let input = |read: &Operand| {
                matches!(graph.variables[read.var].kind, Kind::Input | Kind::InOut)
            };
            let pixels = statement.lookup().is_some() || statement.reads().iter().any(input);
            ensure(!pixels, "a size depends on pixels")?;
        }
        let nests = match statement {
            Statement::Assign { dest, action, operands } => {
                return self.assignment(dest, action, operands);
            }
            Statement::Discard => {
                return ensure(stage == graph.main(), "a texture's stage discards");
            }
            Statement::Effect { effect, operands } => return self.effect(stage, effect, operands),
            Statement::If(_) | Statement::Loop => true,
            Statement::Else => matches!(open.pop(), Some(Statement::If(_))),
            Statement::EndIf => matches!(open.pop(), Some(Statement::Else)),
            Statement::Repeat(_) => matches!(open.pop(), Some(Statement::Loop)),
        };
        if matches!(statement, Statement::If(_) | Statement::Else | Statement::Loop) {
            open.push(statement);
        }
        ensure(nests, "regions do not nest")
    }

    fn effect(&self, stage: StageId, effect: &Effect, operands: &[Operand]) -> Check {
        let graph = self.graph;
        let fits = match effect {
            Effect::Print(message) => message.holes.len() == operands.len(),
            Effect::Count(target) => {
                let Texture { ty, source } = *self.texture(*target)?;
                let (maker, _) = source.ok_or("a bound image is counted in")?;
                let reads_it = |lookup: &Lookup| {
                    let source = graph.textures.get(lookup.texture).and_then(|read| read.source);
                    source.is_some_and(|source| source.0 == maker)
                };
                let so_far = self.earlier.iter().chain([&stage]);
                let mut lookups =
                    so_far.flat_map(|&id| &graph.stages[id].body).filter_map(Statement::lookup);
                ensure(!lookups.any(reads_it), "a texture is read before it is counted in")?;
                ensure(graph.stages[stage].extent != Extent::Once, "a size counts")?;
                ty == Type { scalar: Scalar::U32, len: 1 }
                    && operands.iter().map(|operand| graph.scalar(operand)).eq([Scalar::I32])
            }
            Effect::Scatter(target) => {
                ensure(stage == graph.main(), "a texture's stage scatters")?;
                ensure(graph.scatter_targets().any(|id| id == *target), "a scatter has no port")?;
                let Type { scalar, len } = graph.textures[*target].ty;
                let wanted = [Scalar::I32; 2].into_iter().chain(std::iter::repeat_n(scalar, len));
                operands.iter().map(|operand| graph.scalar(operand)).eq(wanted)
            }
        };
        let scalars = operands.iter().all(|operand| operand.width() == 1);
        ensure(fits && scalars, "the operands do not fit the effect")
    }

    fn operand(&self, operand: &Operand) -> Check {
        let variable = self.graph.variables.get(operand.var).ok_or("a variable is missing")?;
        let inside = operand.components.iter().all(|&index| (index as usize) < variable.ty.len);
        ensure(inside && operand.width() > 0, "a swizzle is empty or outside its variable")?;
        let internal = matches!(variable.kind, Kind::Temp | Kind::Local | Kind::Constant(_));
        ensure(
            internal || self.declared.contains(&Slot::Variable(operand.var)),
            "a variable has no port",
        )
    }

    fn assignment(&self, dest: &Operand, action: &Action, operands: &[Operand]) -> Check {
        let graph = self.graph;
        let mut mask = dest.components.clone();
        mask.sort_unstable();
        ensure(mask.windows(2).all(|pair| pair[0] != pair[1]), "a write mask repeats a component")?;
        ensure(
            !matches!(graph.variables[dest.var].kind, Kind::Constant(_)),
            "a constant is written",
        )?;

        let result = graph.scalar(dest);
        let types: SmallVec<[Scalar; 3]> =
            operands.iter().map(|operand| graph.scalar(operand)).collect();
        let scalars = operands.iter().all(|operand| operand.width() == 1);
        let aligned = operands.iter().all(|operand| [1, dest.width()].contains(&operand.width()));
        let one_index = dest.width() == 1 && result == Scalar::I32 && operands.is_empty();
        let fits = match action {
            Action::Move => aligned && types[..] == [result],
            Action::Map(op) => aligned && op.result(&types) == Some(result),
            Action::Fold(op) => {
                let alike = !types.is_empty() && types.iter().all(|&ty| ty == result);
                alike && dest.width() == 1 && op.result(&[result, result]) == Some(result)
            }
            Action::Coord(_) => one_index,
            Action::Size(extent, _) => {
                self.extent(*extent)?;
                one_index
            }
            Action::Table(entries) => {
                let typed = !entries.is_empty() && entries[0].ty() == result;
                typed && scalars && dest.width() == 1 && types[..] == [Scalar::I32]
            }
            Action::Lookup(lookup) => {
                let ty = self.texture(lookup.texture)?.ty;
                let (position, blends) = match lookup.addressing {
                    Addressing::Sample(filter) => (Scalar::F32, filter != Filter::Nearest),
                    Addressing::Fetch | Addressing::Offset => (Scalar::I32, false),
                };
                let channels = lookup.channel + dest.width() <= ty.len && ty.scalar == result;
                channels && scalars && types[..] == [position; 2] && (!blends || result.is_float())
            }
        };
        ensure(fits, "the operands do not fit the action")
    }

    fn texture(&self, id: TextureId) -> Result<&Texture, String> {
        let graph = self.graph;
        let texture = graph.textures.get(id).ok_or("a texture is missing")?;
        let Some((stage, first)) = texture.source else {
            ensure(graph.scatter_targets().all(|target| target != id), "an output is read")?;
            return ensure(self.declared.contains(&Slot::Texture(id)), "a texture has no port")
                .map(|()| texture);
        };
        ensure(self.earlier.contains(&stage), "a texture is read before it is computed")?;
        ensure(graph.stages[stage].extent != Extent::Once, "a size is read as a texture")?;
        let channels = self.result_types(stage).skip(first).take(texture.ty.len);
        let typed = channels.filter(|&ty| ty == texture.ty.scalar).count() == texture.ty.len;
        ensure(typed, "a texture does not fit its stage's results").map(|()| texture)
    }

    fn result_types(&self, stage: StageId) -> impl Iterator<Item = Scalar> {
        let types =
            self.graph.stages[stage].results.iter().map(|&var| self.graph.variables[var].ty);
        types.flat_map(|ty| std::iter::repeat_n(ty.scalar, ty.len))
    }

    fn extent(&self, extent: Extent) -> Check {
        let graph = self.graph;
        let exists = match extent {
            Extent::Output | Extent::Once => true,
            Extent::Input(var) => graph.inputs.iter().any(|port| port.variable() == Some(var)),
            Extent::Texture(id) => {
                graph.textures.get(id).is_some_and(|texture| match texture.source {
                    Some((stage, _)) => graph.stages.contains_key(stage),
                    None => self.declared.contains(&Slot::Texture(id)),
                })
            }
            Extent::Stage(stage) => graph.stages.contains_key(stage),
            Extent::Computed(stage) => {
                self.earlier.contains(&stage)
                    && graph.stages[stage].extent == Extent::Once
                    && self.result_types(stage).eq([Scalar::I32; 2])
            }
        };
        ensure(exists, "a size refers to nothing")
    }
}

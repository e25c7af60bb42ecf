//! Cuts long tuples into pieces.

use std::ops::Range;

use slotmap::SecondaryMap;

use crate::graph::*;

/// The pieces that each long variable was cut into.
#[derive(Clone, Debug)]
pub struct Splits {
    max: usize,
    pieces: SecondaryMap<VarId, Vec<VarId>>,
}

impl Splits {
    /// The pieces of `var` in order, or `None` if it was short enough.
    pub fn pieces(&self, var: VarId) -> Option<&[VarId]> {
        self.pieces.get(var).map(Vec::as_slice)
    }

    /// The variable and component that now hold `component` of `var`.
    pub fn locate(&self, var: VarId, component: usize) -> (VarId, usize) {
        match self.pieces(var) {
            Some(pieces) => (pieces[component / self.max], component % self.max),
            None => (var, component),
        }
    }

    /// The number of variables that were cut.
    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// Whether no variable was cut.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    fn ports(&self, ports: &[Port]) -> Vec<Port> {
        let cut = |port: &Port| match port.variable().and_then(|var| self.pieces(var)) {
            None => vec![port.clone()],
            Some(pieces) => (pieces.iter().enumerate())
                .map(|(index, &piece)| Port {
                    name: format!("{}_{}", port.name, index * self.max),
                    slot: Slot::Variable(piece),
                    ..port.clone()
                })
                .collect(),
        };
        ports.iter().flat_map(cut).collect()
    }

    /// The longest runs of `operand` that lie in one piece: where each starts, and its operand.
    fn runs(&self, operand: &Operand) -> Vec<(usize, Operand)> {
        let mut runs: Vec<(usize, Operand)> = Vec::new();
        for lane in 0..operand.width() {
            let (var, component) = self.locate(operand.var, operand.at(lane));
            match runs.last_mut() {
                Some((_, run)) if run.var == var => run.components.push(component as u32),
                _ => runs.push((lane, Operand::new(var, [component]))),
            }
        }
        runs
    }
}

fn chunks(len: usize, max: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(max).map(move |start| start..len.min(start.saturating_add(max)))
}

/// Returns the splits, and whether anything changed.
pub(super) fn split_tuples(graph: &mut Graph, max: usize) -> (Splits, bool) {
    let splits = split_variables(graph, max);
    for ports in [&mut graph.inputs, &mut graph.outputs, &mut graph.uniforms] {
        *ports = splits.ports(ports);
    }
    let mut changed = !splits.is_empty();
    for id in graph.order.clone() {
        let old = std::mem::take(&mut graph.stages[id].body);
        let mut splitter = Splitter { graph, splits: &splits, body: Vec::with_capacity(old.len()) };
        for statement in old {
            changed |= splitter.statement(statement);
        }
        let body = splitter.body;
        let stage = &mut graph.stages[id];
        stage.body = body;
        let pieces = |var: &VarId| splits.pieces(*var).map_or(vec![*var], <[_]>::to_vec);
        stage.results = stage.results.iter().flat_map(pieces).collect();
        for extent in stage.extents_mut() {
            if let Extent::Input(var) = extent {
                *var = splits.locate(*var, 0).0;
            }
        }
    }
    graph.variables.retain(|var, _| splits.pieces(var).is_none());
    (splits, changed)
}

fn split_variables(graph: &mut Graph, max: usize) -> Splits {
    let long: Vec<_> = graph
        .variables
        .iter()
        .filter(|(_, v)| v.ty.len > max)
        .map(|(id, v)| (id, v.clone()))
        .collect();
    let mut pieces = SecondaryMap::new();
    for (id, Variable { ty, kind }) in long {
        let piece = |range: Range<usize>| {
            let kind = match &kind {
                Kind::Constant(values) => Kind::Constant(values[range.clone()].to_vec()),
                Kind::Uniform(Some(values)) => Kind::Uniform(Some(values[range.clone()].to_vec())),
                other => other.clone(),
            };
            graph.variable(ty.scalar, range.len(), kind)
        };
        pieces.insert(id, chunks(ty.len, max).map(piece).collect());
    }
    Splits { max, pieces }
}

struct Splitter<'a> {
    graph: &'a mut Graph,
    splits: &'a Splits,
    body: Vec<Statement>,
}

impl Splitter<'_> {
    /// Appends the short form of `statement`, and returns whether it differs.
    fn statement(&mut self, mut statement: Statement) -> bool {
        let long = |operand: &Operand| {
            operand.width() > self.splits.max || self.splits.pieces(operand.var).is_some()
        };
        let changes = statement.operands().any(long);
        match statement {
            Statement::Assign { dest, action: Action::Fold(op), operands } if changes => {
                self.fold(&dest, Action::Fold(op), &operands);
            }
            Statement::Assign { dest, action, operands } if changes => {
                self.assign(&dest, &action, &operands)
            }
            _ => {
                if changes {
                    statement.operands_mut().for_each(|operand| *operand = self.gather(operand));
                }
                self.body.push(statement);
            }
        }
        changes
    }

    fn fold(&mut self, dest: &Operand, action: Action, operands: &[Operand]) {
        let max = self.splits.max;
        let parts = operands
            .iter()
            .flat_map(|operand| chunks(operand.width(), max).map(|lanes| operand.pick(lanes)));
        let operands = parts.flat_map(|part| self.splits.runs(&part)).map(|(_, run)| run).collect();
        let dest = self.gather(dest);
        self.body.push(Statement::Assign { dest, action, operands });
    }

    fn assign(&mut self, dest: &Operand, action: &Action, operands: &[Operand]) {
        // A chunk must not overwrite what a later one reads, so writes then wait until the end.
        let aliased =
            dest.width() > self.splits.max && operands.iter().any(|read| read.var == dest.var);
        let mut writes = Vec::new();
        for lanes in chunks(dest.width(), self.splits.max) {
            let part = |read: &Operand| {
                if read.width() == 1 { read.clone() } else { read.pick(lanes.clone()) }
            };
            let operands = operands.iter().map(|read| self.gather(&part(read))).collect();
            let action = match action {
                Action::Lookup(lookup) => {
                    Action::Lookup(Lookup { channel: lookup.channel + lanes.start, ..*lookup })
                }
                other => other.clone(),
            };
            let mut runs = self.splits.runs(&dest.pick(lanes.clone()));
            let result = if runs.len() == 1 && !aliased {
                runs.remove(0).1
            } else {
                self.graph.local(self.graph.scalar(dest), lanes.len())
            };
            for (start, run) in runs {
                let source = result.pick(start..start + run.width());
                writes.push(Statement::copy(run, source));
            }
            self.body.push(Statement::Assign { dest: result, action, operands });
        }
        self.body.extend(writes);
    }

    /// A short operand as one operand on the pieces, copied together if it crosses them.
    fn gather(&mut self, operand: &Operand) -> Operand {
        let mut runs = self.splits.runs(operand);
        if runs.len() == 1 {
            return runs.remove(0).1;
        }
        let gathered = self.graph.local(self.graph.scalar(operand), operand.width());
        for (start, run) in runs {
            self.body.push(Statement::copy(gathered.pick(start..start + run.width()), run));
        }
        gathered
    }
}

//! The graph in Graphviz's language: a node for each port and stage, and an arrow for each read.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::print::Printer;
use super::*;

impl Graph {
    pub(crate) fn to_dot(&self) -> String {
        let mut printer = Printer::new(self);
        let mut dot = String::from("digraph program {\n  node [fontname=monospace];\n");
        let stage_node: HashMap<StageId, String> = self
            .order
            .iter()
            .enumerate()
            .map(|(index, &id)| (id, format!("stage{index}")))
            .collect();
        let mut sources: HashMap<Slot, String> = (self.textures.iter())
            .filter_map(|(id, texture)| {
                Some((Slot::Texture(id), stage_node.get(&texture.source?.0)?.clone()))
            })
            .collect();
        let mut arrows = BTreeSet::new();
        for (role, ports) in
            [("input", &self.inputs), ("uniform", &self.uniforms), ("output", &self.outputs)]
        {
            for (index, port) in ports.iter().enumerate() {
                let (node, ty) = (format!("{role}{index}"), self.port_type(port));
                let label =
                    format!("{role} {}: {ty}\n{}\n", printer.slot(port.slot), port.full_name());
                _ = writeln!(dot, "  {node} [label={}];", quoted(&label));
                if role == "output" {
                    arrows.insert((stage_node[&self.main()].clone(), node));
                } else {
                    sources.insert(port.slot, node);
                }
            }
        }
        for &id in &self.order {
            let (stage, node, mut listing) = (&self.stages[id], &stage_node[&id], String::new());
            _ = printer.stage(&mut listing, id);
            _ = writeln!(dot, "  {node} [shape=box, label={}];", quoted(&listing));
            let variables =
                stage.body.iter().flat_map(Statement::reads).map(|read| Slot::Variable(read.var));
            let textures = stage
                .body
                .iter()
                .filter_map(Statement::lookup)
                .map(|read| Slot::Texture(read.texture));
            let read = variables.chain(textures).filter_map(|slot| sources.get(&slot));
            arrows.extend(read.map(|source| (source.clone(), node.clone())));
            if let Extent::Computed(size) = stage.extent {
                arrows.insert((stage_node[&size].clone(), node.clone()));
            }
        }
        for (from, to) in arrows {
            _ = writeln!(dot, "  {from} -> {to};");
        }
        dot + "}\n"
    }
}

/// A string that Graphviz shows as it stands, with its lines flush left.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\n' => quoted.push_str("\\l"),
            '&' => quoted.push_str("&amp;"),
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted.push(char::REPLACEMENT_CHARACTER),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

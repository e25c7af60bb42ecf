//! A function as text, with values numbered by their order.

use std::fmt;

use slotmap::SecondaryMap;

use super::{Channel, Function, Node, Value};
use crate::bind::Root;

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: SecondaryMap<Value, String> = SecondaryMap::new();
        let (mut depth, mut count) = (1usize, 0);
        for (value, instruction) in self.iter() {
            if let Some(constant) = self.as_constant(value) {
                names.insert(value, constant.to_string());
                continue;
            }
            depth = depth.saturating_sub(instruction.node.closes().into());
            write!(f, "{}", "  ".repeat(depth.min(32)))?;
            depth += usize::from(instruction.node.opens());
            if instruction.node.has_result() {
                write!(f, "%{count}: {} = ", instruction.ty)?;
                names.insert(value, format!("%{count}"));
                count += 1;
            }
            write!(f, "{}", name(instruction.node))?;
            for (position, &arg) in instruction.args.iter().enumerate() {
                write!(
                    f,
                    "{} {}",
                    if position == 0 { "" } else { "," },
                    names.get(arg).map_or("?", String::as_str)
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn name(node: Node) -> String {
    let name = match node {
        Node::Op(op) => op.to_string(),
        Node::Uniform { port, component } => format!("uniform{port}[{component}]"),
        Node::Size(Root::Output, axis) => format!("size.{axis:?} output"),
        Node::Size(Root::Input(port), axis) => format!("size.{axis:?} input{port}"),
        Node::Size(Root::Target(_), axis) => format!("size.{axis:?} target"),
        Node::Size(_, axis) => format!("size.{axis:?} computed"),
        Node::Coord(axis) => format!("coord.{axis:?}"),
        Node::Fetch(Channel { buffer, index }, wrap) => {
            format!("fetch.{wrap:?} b{buffer}[{index}]")
        }
        Node::Store(Channel { buffer, index }) => format!("store b{buffer}[{index}]"),
        Node::Scatter(Channel { buffer, index }) => format!("scatter b{buffer}[{index}]"),
        Node::Count(Channel { buffer, index }) => format!("count b{buffer}[{index}]"),
        Node::Claim(Channel { buffer, index }) => format!("claim b{buffer}[{index}]"),
        Node::Table(table) => format!("table{table}"),
        Node::Repeat { .. } => "repeat if".into(),
        Node::EndIf => "end".into(),
        other => format!("{other:?}"),
    };
    name.to_lowercase()
}

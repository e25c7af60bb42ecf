//! Shows a program from outside.

use std::fmt;

use crate::bind::names;
use crate::error::Result;
use crate::graph::{Kind, Port, Shape, Type};
use crate::program::Program;

/// One place where something is bound to a program. `Display` gives a line such as `input color: f32x3`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PortInfo {
    /// The shortest name that `bind` takes for it.
    pub name: String,
    /// `function.name`, or `function#2.name` for a repeat.
    pub full_name: String,
    /// What is bound there.
    pub role: Role,
    /// The type of a pixel or value.
    pub ty: Type,
    /// A uniform's default, if it has one.
    pub default: Option<Vec<f64>>,
}

/// What a port is for. An in-out is listed as an input and as an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// An image of which each pixel reads its own.
    Input,
    /// A `Texture`.
    Texture,
    /// A `Texture1D`.
    Texture1D,
    /// A `Texture3D`.
    Texture3D,
    /// A `TextureCube`.
    TextureCube,
    /// A `Mipmap`.
    Mipmap,
    /// A value that each run sets.
    Uniform,
    /// An image of which each pixel writes its own.
    Output,
    /// A `Scatter`.
    Scatter,
}

impl Program {
    /// The inputs and textures, then the uniforms, then the outputs, each in their order.
    pub fn interface(&self) -> Result<Vec<PortInfo>> {
        let graph = self.graph()?;
        let info = |port: &Port, plain: Role| {
            let role = match (plain, port.texture().map(|texture| graph.shapes.get(texture))) {
                (_, None) => plain,
                (Role::Output, _) => Role::Scatter,
                (_, Some(None)) => Role::Texture,
                (_, Some(Some(Shape::Row))) => Role::Texture1D,
                (_, Some(Some(Shape::Volume { .. }))) => Role::Texture3D,
                (_, Some(Some(Shape::Cube))) => Role::TextureCube,
                (_, Some(Some(Shape::Mipmap))) => Role::Mipmap,
            };
            let default = match port.variable().map(|var| &graph.variables[var].kind) {
                Some(Kind::Uniform(Some(values))) => Some(
                    values
                        .iter()
                        .map(|value| {
                            if value.ty().is_float() {
                                value.as_float()
                            } else {
                                value.as_int() as f64
                            }
                        })
                        .collect(),
                ),
                _ => None,
            };
            PortInfo {
                name: names::shortest(graph, port),
                full_name: port.full_name(),
                role,
                ty: graph.port_type(port),
                default,
            }
        };
        let roles = [
            (&graph.inputs, Role::Input),
            (&graph.uniforms, Role::Uniform),
            (&graph.outputs, Role::Output),
        ];
        Ok(roles
            .into_iter()
            .flat_map(|(ports, role)| ports.iter().map(move |port| info(port, role)))
            .collect())
    }

    /// The ports and stages as a Graphviz drawing, for `dot -Tsvg`.
    pub fn to_dot(&self) -> Result<String> {
        Ok(self.graph()?.to_dot())
    }
}

impl fmt::Display for PortInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", format!("{:?}", self.role).to_lowercase(), self.name, self.ty)?;
        match self.default.as_deref() {
            Some([only]) => write!(f, " = {only}"),
            Some(values) => write!(f, " = {values:?}"),
            None => Ok(()),
        }
    }
}

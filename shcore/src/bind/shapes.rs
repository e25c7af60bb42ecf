//! Checks that the images of 1D, 3D and cube textures and mipmaps have the sizes that they need.

use super::{Root, Sizes, Values, names};
use crate::error::{Error, Result};
use crate::graph::{Extent, Graph, Kind, Shape, VarId};

/// `chains` are the positions of the inputs that are bound to mip chains.
pub(super) fn check(
    graph: &Graph,
    sizes: &Sizes,
    uniforms: &[Values],
    chains: &[usize],
) -> Result<()> {
    let fail = |root, problem: String| {
        let name = match root {
            Root::Input(port) => format!("`{}`", names::shortest(graph, &graph.inputs[port])),
            _ => "what feeds a texture".into(),
        };
        Err(Error::Binding(format!("{name} {problem}")))
    };
    for &port in chains {
        let shape = graph.inputs[port].texture().and_then(|texture| graph.shapes.get(texture));
        if shape != Some(&Shape::Mipmap) {
            return fail(Root::Input(port), "is no `Mipmap`; bind one `level` of the chain".into());
        }
    }
    for (texture, &shape) in
        graph.shapes.iter().filter(|entry| graph.textures.contains_key(entry.0))
    {
        let root = Root::of(graph, Extent::Texture(texture))?;
        let [width, height] = sizes.of(root);
        let is_bound = graph.textures[texture].source.is_none();
        let needs = match shape {
            _ if width == 0 || height == 0 => continue,
            Shape::Row if height != 1 => "a `Texture1D` is 1 pixel high".into(),
            Shape::Cube if height != 6 * width => "a `TextureCube` is six square faces, one below another".into(),
            Shape::Mipmap if !(is_bound && chains.iter().any(|&port| root == Root::Input(port))) => {
                "a `Mipmap` needs a `MipChain`".into()
            }
            Shape::Volume { depth } => match run_value(graph, uniforms, depth) {
                Some(0) if !height.is_multiple_of(width) => {
                    "a `Texture3D` is square slices, one below another, unless its `.depth` is bound".into()
                }
                Some(depth) if depth < 0 || (depth > 0 && height as i128 % depth != 0) => {
                    format!("that cannot be cut into {depth} slices")
                }
                _ => continue,
            },
            _ => continue,
        };
        return fail(root, format!("is {width}x{height}, but {needs}"));
    }
    Ok(())
}

/// The value of an integer that is the same for the whole run.
fn run_value(graph: &Graph, uniforms: &[Values], var: VarId) -> Option<i128> {
    let value = match &graph.variables.get(var)?.kind {
        Kind::Constant(values) => values[0],
        _ => uniforms[graph.uniforms.iter().position(|port| port.variable() == Some(var))?][0],
    };
    Some(value.as_int())
}

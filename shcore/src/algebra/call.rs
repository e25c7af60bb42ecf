//! Calls a program from inside another.

use super::connect::number_repeats;
use crate::graph::TextureId;
use crate::lang::{IntoPixel, Pixel, Texture, fill, handles, types};
use crate::program::Program;
use crate::record::{self, Callee};

/// A program that has been given textures, and is about to be [called](Self::call).
#[derive(Clone)]
#[must_use]
pub struct Application {
    program: Program,
    textures: Vec<TextureId>,
}

impl Program {
    /// Inside a pixel program, computes this one's outputs as an `R`, for this pixel.
    ///
    /// `inputs` is one value, or a tuple with one for each input. This program's uniforms become
    /// the caller's, and the caller's accuracy mode applies.
    pub fn call<R: Pixel>(&self, inputs: impl IntoPixel) -> R {
        self.application().call(inputs)
    }

    /// Gives the first texture for a [`call`](Application::call). This program keeps its own wrap modes and filters.
    pub fn with_texture<P: Pixel>(&self, texture: Texture<P>) -> Application {
        self.application().with_texture(texture)
    }

    fn application(&self) -> Application {
        Application { program: self.clone(), textures: Vec::new() }
    }
}

impl Application {
    /// Gives the next texture.
    pub fn with_texture<P: Pixel>(mut self, texture: Texture<P>) -> Self {
        self.textures.extend(texture.ids());
        self
    }

    /// As [`Program::call`]. `inputs` are for those that are not textures, and `()` if there is none.
    pub fn call<R: Pixel>(&self, inputs: impl IntoPixel) -> R {
        self.call_with(inputs.into_pixel())
    }

    fn call_with<A: Pixel, R: Pixel>(&self, inputs: A) -> R {
        let results = record::with(|recorder| {
            let mut graph = self.program.graph().map_err(|error| error.to_string())?.clone();
            number_repeats(&recorder.graph, &mut graph);
            let callee = Callee {
                graph,
                textures: &self.textures,
                inputs: types::<A>(),
                outputs: types::<R>(),
            };
            recorder.inline(callee, &handles(inputs))
        });
        match results {
            Some(Ok(results)) => fill(results),
            Some(Err(problem)) => {
                record::fail(format!("cannot call this program: {problem}"));
                R::zeroed()
            }
            None => fill(std::iter::repeat(record::Handle::STRAY)),
        }
    }
}

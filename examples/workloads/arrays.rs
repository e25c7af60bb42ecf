//! NumPy arrays as images.

use std::error::Error;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufReader, BufWriter};
use std::path::Path;

use npyz::{AutoSerialize, NpyFile, WriterBuilder};
use shpix::prelude::*;
use shpix::{Sample, View};

/// How a workload's arrays hold their pixels.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// `(height, width[, channels])`, with integers standing for 0 to 1.
    Scaled,
    /// The same, with integers standing for themselves.
    Raw,
    /// `(channels, height, width)`.
    Planar,
}

/// Samples that start on a cache line, as the peers' do.
pub struct Aligned<T> {
    memory: Vec<T>,
    used: std::ops::Range<usize>,
}

impl<T: Sample> Aligned<T> {
    fn new(samples: &[T]) -> Self {
        let mut memory = vec![T::default(); samples.len() + 64];
        let start = memory.as_ptr().align_offset(64);
        memory[start..][..samples.len()].copy_from_slice(samples);
        Self { memory, used: start..start + samples.len() }
    }
}

impl<T: Sample> FromIterator<T> for Aligned<T> {
    fn from_iter<I: IntoIterator<Item = T>>(samples: I) -> Self {
        Self::new(&Vec::from_iter(samples))
    }
}

pub enum Samples {
    U8(Aligned<u8>),
    U16(Aligned<u16>),
    F32(Aligned<f32>),
}

pub struct Array {
    shape: Vec<usize>,
    samples: Samples,
}

macro_rules! with_samples {
    ($array:expr, |$samples:ident| $body:expr) => {
        match $array {
            Samples::U8($samples) => $body,
            Samples::U16($samples) => $body,
            Samples::F32($samples) => $body,
        }
    };
}

impl Array {
    pub fn zeros<T: Sample>(kind: fn(Aligned<T>) -> Samples, shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            samples: kind(Aligned::new(&vec![T::default(); shape.iter().product()])),
        }
    }

    /// Random samples of this array's type, from 0 to 1 if they are floats.
    pub fn noise_like(&self, [width, height, channels]: [usize; 3], storage: Storage) -> Self {
        let shape = match storage {
            Storage::Planar => vec![channels, height, width],
            _ => vec![height, width, channels],
        };
        let hasher = RandomState::new();
        let bits = (0..width * height * channels).map(|index| hasher.hash_one(index) as u16);
        let samples = match self.samples {
            Samples::U8(_) => Samples::U8(bits.map(|bits| bits as u8).collect()),
            Samples::U16(_) => Samples::U16(bits.collect()),
            Samples::F32(_) => Samples::F32(bits.map(|bits| f32::from(bits) / 65535.0).collect()),
        };
        Self { shape, samples }
    }

    pub fn bytes(&self) -> &[u8] {
        with_samples!(&self.samples, |samples| bytemuck::cast_slice(
            &samples.memory[samples.used.clone()]
        ))
    }

    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let file = File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let array = NpyFile::new(BufReader::new(file))?;
        let shape: Vec<usize> = array.shape().iter().map(|&side| side as usize).collect();
        if !(2..=3).contains(&shape.len()) || array.order() != npyz::Order::C {
            return Err(format!(
                "{}: expected a C-ordered array of 2 or 3 dimensions",
                path.display()
            )
            .into());
        }
        let samples = match array.dtype().num_bytes() {
            Some(1) => Samples::U8(Aligned::new(&array.into_vec()?)),
            Some(2) => Samples::U16(Aligned::new(&array.into_vec()?)),
            _ => Samples::F32(Aligned::new(&array.into_vec()?)),
        };
        Ok(Self { shape, samples })
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        fn write<T: AutoSerialize>(
            samples: &[T],
            shape: &[u64],
            file: File,
        ) -> std::io::Result<()> {
            let mut writer = npyz::WriteOptions::<T>::new()
                .default_dtype()
                .shape(shape)
                .writer(BufWriter::new(file))
                .begin_nd()?;
            samples.iter().try_for_each(|sample| writer.push(sample))?;
            writer.finish()
        }
        let shape: Vec<u64> = self.shape.iter().map(|&side| side as u64).collect();
        with_samples!(&self.samples, |samples| write(
            &samples.memory[samples.used.clone()],
            &shape,
            File::create(path)?
        ))
    }

    /// The width, height and channels.
    fn dimensions(&self, storage: Storage) -> [usize; 3] {
        match self.shape[..] {
            [channels, height, width] if storage == Storage::Planar => [width, height, channels],
            _ => [self.shape[1], self.shape[0], self.shape.get(2).copied().unwrap_or(1)],
        }
    }

    pub fn image(&self, storage: Storage) -> Image<'_> {
        let [width, height, channels] = self.dimensions(storage);
        storage.describe(with_samples!(&self.samples, |samples| Image::new(
            &samples.memory[samples.used.clone()],
            width,
            height,
            channels
        )))
    }

    pub fn image_mut(&mut self, storage: Storage) -> ImageMut<'_> {
        let [width, height, channels] = self.dimensions(storage);
        storage.describe(with_samples!(&mut self.samples, |samples| ImageMut::new(
            &mut samples.memory[samples.used.clone()],
            width,
            height,
            channels
        )))
    }
}

impl Storage {
    fn describe<B: AsRef<[u8]>>(self, view: View<B>) -> View<B> {
        match self {
            Self::Scaled => view,
            Self::Raw => view.raw(),
            Self::Planar => view.planar(),
        }
    }
}

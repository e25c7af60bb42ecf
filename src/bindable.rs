//! The Rust values that can be bound to a kernel.

use std::ops::{Deref, DerefMut};

use image::{DynamicImage, ImageBuffer};
use shcore::bind::{Argument, Values, numbers};

use crate::lang::IntoPixel;
use crate::{Image, ImageMut, MipChain, Result, Sample};

/// An image whose pixels a kernel can read where they are.
pub trait AsImage {
    /// A view of the pixels, which can then be cropped or marked raw.
    fn as_image(&self) -> Image<'_>;
}

/// An image whose pixels a kernel can write where they are.
pub trait AsImageMut {
    /// A view of the pixels, which can then be cropped or marked raw.
    fn as_image_mut(&mut self) -> ImageMut<'_>;
}

impl<P: image::Pixel<Subpixel: Sample>, C: Deref<Target = [P::Subpixel]>> AsImage
    for ImageBuffer<P, C>
{
    fn as_image(&self) -> Image<'_> {
        Image::new(self, self.width() as usize, self.height() as usize, P::CHANNEL_COUNT.into())
    }
}

impl<P: image::Pixel<Subpixel: Sample>, C: DerefMut<Target = [P::Subpixel]>> AsImageMut
    for ImageBuffer<P, C>
{
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        let (width, height) = self.dimensions();
        ImageMut::new(self, width as usize, height as usize, P::CHANNEL_COUNT.into())
    }
}

const UNKNOWN_PIXELS: &str = "this kind of `DynamicImage` is not supported; convert it";

macro_rules! dynamic {
    ($image:ident.$method:ident() or $unknown:expr) => {
        dynamic!($image $method $unknown; ImageLuma8 ImageLumaA8 ImageRgb8 ImageRgba8 ImageLuma16 ImageLumaA16 ImageRgb16 ImageRgba16 ImageRgb32F ImageRgba32F)
    };
    ($image:ident $method:ident $unknown:expr; $($variant:ident)*) => {
        match $image {
            $(DynamicImage::$variant(buffer) => buffer.$method(),)*
            _ => $unknown,
        }
    };
}

impl AsImage for DynamicImage {
    fn as_image(&self) -> Image<'_> {
        dynamic!(self.as_image() or Image::refused(UNKNOWN_PIXELS))
    }
}

impl AsImageMut for DynamicImage {
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        dynamic!(self.as_image_mut() or ImageMut::refused(UNKNOWN_PIXELS))
    }
}

impl AsImage for Image<'_> {
    fn as_image(&self) -> Image<'_> {
        *self
    }
}

impl AsImage for MipChain {
    fn as_image(&self) -> Image<'_> {
        self.whole()
    }
}

impl AsImageMut for ImageMut<'_> {
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        self.reborrow()
    }
}

/// What [`Call::bind`](crate::Call::bind) takes: `&image` to read, `&mut image` to write, or a
/// number, vector, matrix, array, slice, tuple or derived struct for a uniform.
///
/// `Kind` only keeps the implementations apart, and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be bound to a kernel",
    label = "expected `&image`, `&mut image`, a number, or an array of numbers",
    note = "wrap a slice of samples in `Image::new(samples, width, height, channels)`"
)]
pub trait Bindable<'a, Kind = ()> {
    #[doc(hidden)]
    fn argument(self) -> Result<Argument<'a>>;
}

impl<'a> Bindable<'a> for Image<'a> {
    fn argument(self) -> Result<Argument<'a>> {
        Ok(Argument::Image(self))
    }
}

impl<'a> Bindable<'a> for ImageMut<'a> {
    fn argument(self) -> Result<Argument<'a>> {
        Ok(Argument::Target(self))
    }
}

impl<'a, I: AsImage> Bindable<'a> for &'a I {
    fn argument(self) -> Result<Argument<'a>> {
        self.as_image().argument()
    }
}

impl<'a, I: AsImageMut> Bindable<'a> for &'a mut I {
    fn argument(self) -> Result<Argument<'a>> {
        self.as_image_mut().argument()
    }
}

/// Marks the [`Bindable`]s that are pixel constants.
#[doc(hidden)]
pub struct AsUniform;

#[diagnostic::do_not_recommend]
impl<'a, P: IntoPixel> Bindable<'a, AsUniform> for P {
    fn argument(self) -> Result<Argument<'a>> {
        numbers(self).map(Argument::Numbers)
    }
}

impl<'a, P: IntoPixel + Copy> Bindable<'a> for &[P] {
    fn argument(self) -> Result<Argument<'a>> {
        let mut all = Values::new();
        for &element in self {
            all.extend(numbers(element)?);
        }
        Ok(Argument::Numbers(all))
    }
}

/// What [`Call::run`](crate::Call::run) writes: `&mut image`, an [`ImageMut`], or a tuple or `Vec` of them.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}`",
    label = "expected `&mut image`, an `ImageMut`, or a tuple of them",
    note = "wrap a slice of samples in `ImageMut::new(samples, width, height, channels)`"
)]
pub trait Outputs<'a> {
    #[doc(hidden)]
    fn each(self, bind: &mut dyn FnMut(ImageMut<'a>) -> Result<()>) -> Result<()>;
}

impl<'a> Outputs<'a> for ImageMut<'a> {
    fn each(self, bind: &mut dyn FnMut(ImageMut<'a>) -> Result<()>) -> Result<()> {
        bind(self)
    }
}

impl<'a, I: AsImageMut> Outputs<'a> for &'a mut I {
    fn each(self, bind: &mut dyn FnMut(ImageMut<'a>) -> Result<()>) -> Result<()> {
        bind(self.as_image_mut())
    }
}

impl<'a, O: Outputs<'a>> Outputs<'a> for Vec<O> {
    fn each(self, bind: &mut dyn FnMut(ImageMut<'a>) -> Result<()>) -> Result<()> {
        self.into_iter().try_for_each(|output| output.each(bind))
    }
}

macro_rules! tuples {
    ($(($($index:tt $part:ident)*))*) => {$(
        impl<'a, $($part: Outputs<'a>),*> Outputs<'a> for ($($part,)*) {
            fn each(self, _bind: &mut dyn FnMut(ImageMut<'a>) -> Result<()>) -> Result<()> {
                $(self.$index.each(_bind)?;)*
                Ok(())
            }
        }
    )*};
}

tuples! { () (0 A) (0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D) (0 A 1 B 2 C 3 D 4 E) (0 A 1 B 2 C 3 D 4 E 5 F) }

//! The Rust values that can be bound to a kernel.

use std::ops::{Deref, DerefMut};

use half::f16;
use image::{DynamicImage, ImageBuffer};
use shcore::Element;
use shcore::bind::Argument;

use crate::lang::{IntoPixel, Tuple, Val};
use crate::{Error, Image, ImageMut, Result, Sample};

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

macro_rules! dynamic {
    ($image:ident.$method:ident() or $unknown:expr) => {
        dynamic!($image $method $unknown; ImageLuma8 ImageLumaA8 ImageRgb8 ImageRgba8 ImageLuma16 ImageLumaA16 ImageRgb16 ImageRgba16 ImageRgb32F ImageRgba32F)
    };
    ($image:ident $method:ident $unknown:expr; $($variant:ident)*) => {
        match $image {
            $(DynamicImage::$variant(buffer) => buffer.$method(),)*
            // A kind of pixel that a later `image` adds has no channels here, which a run refuses.
            _ => $unknown,
        }
    };
}

impl AsImage for DynamicImage {
    fn as_image(&self) -> Image<'_> {
        dynamic!(self.as_image() or Image::new::<u8>(&[], 0, 0, 0))
    }
}

impl AsImageMut for DynamicImage {
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        dynamic!(self.as_image_mut() or ImageMut::new::<u8>(&mut [], 0, 0, 0))
    }
}

impl AsImage for Image<'_> {
    fn as_image(&self) -> Image<'_> {
        *self
    }
}

impl AsImageMut for ImageMut<'_> {
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        self.reborrow()
    }
}

/// What [`Call::bind`](crate::Call::bind) takes: `&image` to read, `&mut image` to write, or a
/// number, array, slice or vector for a uniform.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be bound to a kernel",
    label = "expected `&image`, `&mut image`, a number, or an array of numbers",
    note = "wrap a slice of samples in `Image::new(samples, width, height, channels)`"
)]
pub trait Bindable<'a> {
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

impl<'a, T: Element> Bindable<'a> for &[T] {
    fn argument(self) -> Result<Argument<'a>> {
        Ok(Argument::Numbers(self.iter().map(|number| number.constant()).collect()))
    }
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl<'a> Bindable<'a> for $ty {
            fn argument(self) -> Result<Argument<'a>> {
                [self].as_slice().argument()
            }
        }
    )*};
}

numbers!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 f32 f64);

macro_rules! constants {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<'a, $($generics)*> Bindable<'a> for $ty {
            fn argument(self) -> Result<Argument<'a>> {
                let numbers = shcore::staging::constants(self.into_pixel());
                let stray = || Error::Binding("a pixel value from inside a program cannot be bound".into());
                numbers.map(Argument::Numbers).ok_or_else(stray)
            }
        }
    )*};
}

constants! {
    [P: IntoPixel, const N: usize] [P; N];
    [T: Element] Val<T>;
    [T: Element, const N: usize] Tuple<T, N>;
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

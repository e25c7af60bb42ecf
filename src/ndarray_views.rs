//! Views `ndarray` arrays as images, without a copy.

use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dimension};

use crate::{AsImage, AsImageMut, Image, ImageMut, Sample, View};

/// How the axes `[column]`, `[row, column]` or `[row, column, channel]` lie in memory.
struct Axes {
    size: [usize; 3],
    planar: bool,
}

impl Axes {
    fn of<T, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Self, &'static str> {
        let size = match *array.shape() {
            [width] => [width, 1, 1],
            [height, width] => [width, height, 1],
            [height, width, channels] => [width, height, channels],
            _ => {
                return Err(
                    "an array needs the axes [column], [row, column] or [row, column, channel]",
                );
            }
        };
        let planar = !array.is_standard_layout();
        let has_planes = || {
            array.ndim() == 3
                && array.view().into_dyn().permuted_axes(&[2, 0, 1][..]).is_standard_layout()
        };
        if planar && !has_planes() {
            return Err("this array is sliced, reversed or transposed, so it cannot be viewed; \
                        `crop` a view of the whole array, or copy it with `as_standard_layout`");
        }
        Ok(Self { size, planar })
    }

    fn apply<B: AsRef<[u8]>>(&self, view: View<B>) -> View<B> {
        if self.planar { view.planar() } else { view }
    }
}

impl<S: Data<Elem: Sample>, D: Dimension> AsImage for ArrayBase<S, D> {
    fn as_image(&self) -> Image<'_> {
        match Axes::of(self) {
            Ok(axes @ Axes { size: [width, height, channels], .. }) => {
                let samples = self.as_slice_memory_order().unwrap_or_default();
                axes.apply(Image::new(samples, width, height, channels))
            }
            Err(problem) => Image::refused(problem),
        }
    }
}

impl<S: DataMut<Elem: Sample>, D: Dimension> AsImageMut for ArrayBase<S, D> {
    fn as_image_mut(&mut self) -> ImageMut<'_> {
        // Unsharing may change the layout, so it comes first.
        let array: &mut ArrayRef<_, _> = self;
        match Axes::of(array) {
            Ok(axes @ Axes { size: [width, height, channels], .. }) => {
                let samples = array.as_slice_memory_order_mut().unwrap_or_default();
                axes.apply(ImageMut::new(samples, width, height, channels))
            }
            Err(problem) => ImageMut::refused(problem),
        }
    }
}

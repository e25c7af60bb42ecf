//! What matrices and quaternions have in common.

/// Makes a wrapper of one pixel value a pixel type, with `+`, `-`, and `*` and `/` by a scalar.
/// It needs the methods `map` and `zip_map` over its numbers.
macro_rules! linear_space {
    ($name:ident [$($size:ident),*] $bound:ident $inner:ty) => {
        const _: () = {
            use crate::lang::{IntoPixel, Pixel, Runs, State};
            use crate::staging::{PerPixel, Staged};

            impl<T: $bound, $(const $size: usize),*> State for $name<T, $($size),*> {
                fn runs<'a>(&'a mut self, runs: &mut Runs<'a>) {
                    self.0.runs(runs);
                }
            }

            #[diagnostic::do_not_recommend]
            impl<T: $bound, $(const $size: usize),*> IntoPixel for $name<T, $($size),*> {
                type Pixel = Self;

                fn into_pixel(self) -> Self {
                    self
                }
            }

            #[diagnostic::do_not_recommend]
            impl<T: $bound, $(const $size: usize),*> Pixel for $name<T, $($size),*> {
                fn zeroed() -> Self {
                    Self(Pixel::zeroed())
                }

                fn ports(name: &str, ports: &mut Vec<(String, crate::graph::Type)>) {
                    <$inner>::ports(name, ports);
                }
            }

            impl<T, $(const $size: usize),*> Staged for $name<T, $($size),*> {
                type Stage = PerPixel;
            }

            impl<T: $bound, $(const $size: usize),*> std::fmt::Debug for $name<T, $($size),*> {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    self.0.fmt(f)
                }
            }

            impl<T: $bound, $(const $size: usize),*> Neg for $name<T, $($size),*> {
                type Output = Self;

                fn neg(self) -> Self {
                    self.map(Neg::neg)
                }
            }

            linear_space!(@each [T: $bound, $(const $size: usize,)*] $name<T, $($size),*>);
            linear_space!(@left [$(const $size: usize),*] f32, $name<f32, $($size),*>);
            linear_space!(@left [$(const $size: usize),*] f64, $name<f64, $($size),*>);
        };
    };
    (@each $generics:tt $ty:ty) => {
        linear_space!(@operator $generics $ty, Add add Self, |a, b| a.zip_map(b, Add::add));
        linear_space!(@operator $generics $ty, Sub sub Self, |a, b| a.zip_map(b, Sub::sub));
        linear_space!(@operator $generics $ty, Mul mul T, |a, b| a.map(|entry| entry * b));
        linear_space!(@operator $generics $ty, Mul mul Val<T>, |a, b| a.map(|entry| entry * b));
        linear_space!(@operator $generics $ty, Div div T, |a, b| a.map(|entry| entry / b));
        linear_space!(@operator $generics $ty, Div div Val<T>, |a, b| a.map(|entry| entry / b));
        linear_space!(@assign $generics $ty, Add add AddAssign add_assign);
        linear_space!(@assign $generics $ty, Sub sub SubAssign sub_assign);
        linear_space!(@assign $generics $ty, Mul mul MulAssign mul_assign);
        linear_space!(@assign $generics $ty, Div div DivAssign div_assign);
    };
    (@operator [$($generics:tt)*] $ty:ty, $trait:ident $method:ident $right:ty, |$a:ident, $b:ident| $result:expr) => {
        impl<$($generics)*> $trait<$right> for $ty {
            type Output = Self;

            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $result
            }
        }
    };
    (@assign [$($generics:tt)*] $ty:ty, $trait:ident $method:ident $assign:ident $assign_method:ident) => {
        impl<$($generics)* B> $assign<B> for $ty
        where
            Self: $trait<B, Output = Self>,
        {
            fn $assign_method(&mut self, other: B) {
                *self = $trait::$method(*self, other);
            }
        }
    };
    (@left [$($generics:tt)*] $scalar:ty, $ty:ty) => {
        linear_space!(@scaled [$($generics)*] $scalar, $ty);
        linear_space!(@scaled [$($generics)*] Val<$scalar>, $ty);
    };
    (@scaled [$($generics:tt)*] $scalar:ty, $ty:ty) => {
        impl<$($generics)*> Mul<$ty> for $scalar {
            type Output = $ty;

            fn mul(self, other: $ty) -> $ty {
                other * self
            }
        }
    };
}

pub(super) use linear_space;

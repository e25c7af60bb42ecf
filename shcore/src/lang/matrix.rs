//! Matrices of any size, and their algebra.

use std::collections::HashMap;
use std::ops::*;

use bytemuck::{Pod, Zeroable};

use super::linear_space::linear_space;
use super::{Arg, FloatElement, Number, Numeric, Real, Tuple, Val, Vector};
use crate::scalar::Element;

/// `R` rows and `C` columns of pixel values, with glam's names and conventions.
///
/// It is stored by columns, and a uniform is bound in that order. `a * b` is the matrix product,
/// and a vector on the right is a column. `matrix[(row, column)]` is one entry.
#[derive(Clone, Copy)]
pub struct Matrix<T, const R: usize, const C: usize>([Tuple<T, R>; C]);

linear_space!(Matrix [R, C] Number [Tuple<T, R>; C]);

impl<T: Number, const R: usize, const C: usize> Matrix<T, R, C> {
    /// All zeros.
    pub const ZERO: Self = Self([Tuple::ZERO; C]);

    /// Ones on the diagonal, and zeros elsewhere.
    pub const IDENTITY: Self = {
        let (mut identity, mut at) = (Self::ZERO, 0);
        while at < R && at < C {
            identity.0[at].0[at] = Val::ONE;
            at += 1;
        }
        identity
    };

    /// The matrix whose entries are `entry(row, column)`.
    pub fn from_fn<A: Arg<Val<T>, T>>(mut entry: impl FnMut(usize, usize) -> A) -> Self {
        Self(std::array::from_fn(|column| Tuple::from_fn(|row| entry(row, column))))
    }

    /// The matrix with these columns.
    pub const fn from_col_vectors(columns: [Tuple<T, R>; C]) -> Self {
        Self(columns)
    }

    /// The matrix with these rows.
    pub fn from_row_vectors(rows: [Tuple<T, C>; R]) -> Self {
        Matrix(rows).transpose()
    }

    /// The matrix with these columns of numbers.
    pub fn from_cols_array_2d(columns: &[[impl Arg<Val<T>, T>; R]; C]) -> Self {
        Self(columns.map(Tuple::from_array))
    }

    /// The columns of numbers.
    pub fn to_cols_array_2d(self) -> [[Val<T>; R]; C] {
        self.0.map(Tuple::to_array)
    }

    /// The matrix with these entries, column by column. `N` must be `R * C`.
    pub fn from_cols_array<const N: usize>(entries: &[impl Arg<Val<T>, T>; N]) -> Self {
        const { assert!(N == R * C, "the array must have one number for each entry") };
        Self::from_fn(|row, column| entries[column * R + row])
    }

    /// One column.
    #[track_caller]
    pub fn col(self, index: usize) -> Tuple<T, R> {
        self.0[index]
    }

    /// One column, to be changed.
    #[track_caller]
    pub fn col_mut(&mut self, index: usize) -> &mut Tuple<T, R> {
        &mut self.0[index]
    }

    /// One row.
    #[track_caller]
    pub fn row(self, index: usize) -> Tuple<T, C> {
        self.transpose().col(index)
    }

    /// The matrix with rows and columns exchanged.
    pub fn transpose(self) -> Matrix<T, C, R> {
        Matrix::from_fn(|row, column| self[(column, row)])
    }

    /// The top left corner of this matrix, continued by the identity where it is too small.
    pub fn resize<const ROWS: usize, const COLUMNS: usize>(self) -> Matrix<T, ROWS, COLUMNS> {
        Matrix::from_fn(|row, column| match row < R && column < C {
            true => self[(row, column)],
            false => Matrix::<T, ROWS, COLUMNS>::IDENTITY[(row, column)],
        })
    }

    /// Applies `change` to each entry.
    pub fn map<U: Number>(self, mut change: impl FnMut(Val<T>) -> Val<U>) -> Matrix<U, R, C> {
        Matrix(self.0.map(|column| column.map(&mut change)))
    }

    /// Applies `combine` to the entries at each place.
    pub fn zip_map(self, other: Self, mut combine: impl FnMut(Val<T>, Val<T>) -> Val<T>) -> Self {
        Self::from_fn(|row, column| combine(self[(row, column)], other[(row, column)]))
    }

    /// Converts each entry as `as` does.
    pub fn cast<U: Number>(self) -> Matrix<U, R, C> {
        self.map(Val::cast)
    }

    /// The product of a column and a row.
    pub fn from_outer_product(column: Tuple<T, R>, row: Tuple<T, C>) -> Self {
        Self(row.0.map(|scale| column * scale))
    }
}

/// The determinants of a square matrix's parts, each of which is recorded once.
struct Minors<T, const N: usize> {
    matrix: Matrix<T, N, N>,
    known: HashMap<[Vec<usize>; 2], Val<T>>,
}

impl<T: Number, const N: usize> Minors<T, N> {
    /// Laplace's expansion along the first of the columns. It needs no division and no pivot.
    fn of(&mut self, rows: Vec<usize>, columns: &[usize]) -> Val<T> {
        match rows[..] {
            [] => return Val::ONE,
            [row] => return self.matrix[(row, columns[0])],
            _ => {}
        }
        let key = [rows.clone(), columns.to_vec()];
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let terms = rows.iter().enumerate().map(|(at, &row)| {
            let others = [&rows[..at], &rows[at + 1..]].concat();
            signed(self.matrix[(row, columns[0])] * self.of(others, &columns[1..]), at)
        });
        let sum = terms.sum();
        self.known.insert(key, sum);
        sum
    }
}

fn signed<T: Number>(value: Val<T>, flips: usize) -> Val<T> {
    if flips.is_multiple_of(2) { value } else { -value }
}

impl<T: Number, const N: usize> Matrix<T, N, N> {
    /// The matrix with this diagonal, and zeros elsewhere.
    pub fn from_diagonal(diagonal: Tuple<T, N>) -> Self {
        Self::from_fn(|row, column| if row == column { diagonal[row] } else { Val::ZERO })
    }

    /// The diagonal.
    pub fn diagonal(self) -> Tuple<T, N> {
        Tuple::from_fn(|at| self[(at, at)])
    }

    /// The sum of the diagonal.
    pub fn trace(self) -> Val<T> {
        self.diagonal().element_sum()
    }

    fn minors(self) -> Minors<T, N> {
        Minors { matrix: self, known: HashMap::new() }
    }

    /// The determinant. Its cost doubles with each row, so it suits up to about 8.
    pub fn determinant(self) -> Val<T> {
        let all: Vec<usize> = (0..N).collect();
        self.minors().of(all.clone(), &all)
    }

    /// The transposed matrix of cofactors: the inverse times the determinant.
    pub fn adjugate(self) -> Self {
        let mut minors = self.minors();
        let without = |left_out| (0..N).filter(|&at| at != left_out).collect::<Vec<_>>();
        Self::from_fn(|row, column| signed(minors.of(without(column), &without(row)), row + column))
    }
}

impl<T: FloatElement, const N: usize> Matrix<T, N, N> {
    /// The inverse. That of a singular matrix is not finite.
    pub fn inverse(self) -> Self {
        self.adjugate() * self.determinant().recip()
    }
}

impl<T: Number, const R: usize, const C: usize> Default for Matrix<T, R, C> {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl<T: Number, const R: usize, const C: usize> Mul<Tuple<T, C>> for Matrix<T, R, C> {
    type Output = Tuple<T, R>;

    fn mul(self, vector: Tuple<T, C>) -> Tuple<T, R> {
        self.0.into_iter().zip(vector.0).map(|(column, scale)| column * scale).sum()
    }
}

impl<T: Number, const R: usize, const C: usize, const K: usize> Mul<Matrix<T, C, K>>
    for Matrix<T, R, C>
{
    type Output = Matrix<T, R, K>;

    fn mul(self, other: Matrix<T, C, K>) -> Matrix<T, R, K> {
        Matrix(other.0.map(|column| self * column))
    }
}

impl<T: Element, const R: usize, const C: usize> Index<(usize, usize)> for Matrix<T, R, C> {
    type Output = Val<T>;

    #[track_caller]
    fn index(&self, (row, column): (usize, usize)) -> &Val<T> {
        &self.0[column][row]
    }
}

impl<T: Element, const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<T, R, C> {
    #[track_caller]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Val<T> {
        &mut self.0[column][row]
    }
}

macro_rules! short_matrices {
    ($($len:literal $fields:ident { $($axis:ident),* } $single:ident $double:ident $function:ident $product:ident;)*) => {$(
        #[doc = concat!("A ", $len, " by ", $len, " matrix of `f32` pixel values.")]
        pub type $single = Matrix<f32, $len, $len>;

        #[doc = concat!("A ", $len, " by ", $len, " matrix of `f64` pixel values.")]
        pub type $double = Matrix<f64, $len, $len>;

        #[doc = concat!("Makes a [`", stringify!($single), "`] from its columns.")]
        pub const fn $function($($axis: Tuple<f32, $len>),*) -> $single {
            $single::from_cols($($axis),*)
        }

        #[doc = concat!("The ", $len, " columns of a matrix, by name.")]
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, packed)]
        #[allow(missing_docs)]
        pub struct $fields<V> { $(pub $axis: V),* }

        impl<T: Number, const R: usize> Deref for Matrix<T, R, $len> {
            type Target = $fields<Tuple<T, R>>;

            fn deref(&self) -> &Self::Target {
                bytemuck::cast_ref(&self.0)
            }
        }

        impl<T: Number, const R: usize> DerefMut for Matrix<T, R, $len> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                bytemuck::cast_mut(&mut self.0)
            }
        }

        impl<T: Number, const R: usize> Matrix<T, R, $len> {
            /// The matrix with these columns.
            pub const fn from_cols($($axis: Tuple<T, R>),*) -> Self {
                Self([$($axis),*])
            }

            /// `self * vector`.
            pub fn $product(self, vector: Tuple<T, $len>) -> Tuple<T, R> {
                self * vector
            }
        }
    )*};
}

short_matrices! {
    2 TwoAxes { x_axis, y_axis } Mat2 DMat2 mat2 mul_vec2;
    3 ThreeAxes { x_axis, y_axis, z_axis } Mat3 DMat3 mat3 mul_vec3;
    4 FourAxes { x_axis, y_axis, z_axis, w_axis } Mat4 DMat4 mat4 mul_vec4;
}

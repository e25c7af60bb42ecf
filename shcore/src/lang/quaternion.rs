//! Quaternions, and the rotations that they stand for.

use std::ops::*;

use super::linear_space::linear_space;
use super::methods::number;
use super::{Arg, FloatElement, Matrix, Numeric, Real, Tuple, Val, Vector, Xyzw};

/// A quaternion of pixel values, with glam's names and conventions: the real part `w` is last.
///
/// `a * b` rotates by `b` and then by `a`, and `q * v` rotates a vector. Rotations need length 1.
#[derive(Clone, Copy)]
pub struct Quaternion<T>(Tuple<T, 4>);

/// A quaternion of `f32` pixel values.
pub type Quat = Quaternion<f32>;

/// A quaternion of `f64` pixel values.
pub type DQuat = Quaternion<f64>;

linear_space!(Quaternion [] FloatElement Tuple<T, 4>);

impl<T: FloatElement> Quaternion<T> {
    /// No rotation.
    pub const IDENTITY: Self = Self(Tuple::<T, 4>::W);

    /// The quaternion with these components.
    pub fn from_xyzw(
        x: impl Arg<Val<T>, T>,
        y: impl Arg<Val<T>, T>,
        z: impl Arg<Val<T>, T>,
        w: impl Arg<Val<T>, T>,
    ) -> Self {
        Self(Tuple::<T, 4>::new(x, y, z, w))
    }

    /// The quaternion with these components.
    pub fn from_vec4(components: Tuple<T, 4>) -> Self {
        Self(components)
    }

    /// The components.
    pub fn to_vec4(self) -> Tuple<T, 4> {
        self.0
    }

    /// The imaginary part.
    pub fn xyz(self) -> Tuple<T, 3> {
        self.0.truncate()
    }

    /// The rotation by `angle` radians about the unit vector `axis`.
    pub fn from_axis_angle(axis: Tuple<T, 3>, angle: impl Arg<Val<T>, T>) -> Self {
        let (sin, cos) = (Arg::<Val<T>, T>::spread(angle) * number::<T>(0.5)).sin_cos();
        Self((axis * sin).extend(cos))
    }

    /// The rotation about `axis` by its length.
    pub fn from_scaled_axis(axis: Tuple<T, 3>) -> Self {
        Self::from_axis_angle(axis.normalize_or_zero(), axis.length())
    }

    /// The rotation about x.
    pub fn from_rotation_x(angle: impl Arg<Val<T>, T>) -> Self {
        Self::from_axis_angle(Tuple::<T, 3>::X, angle)
    }

    /// The rotation about y.
    pub fn from_rotation_y(angle: impl Arg<Val<T>, T>) -> Self {
        Self::from_axis_angle(Tuple::<T, 3>::Y, angle)
    }

    /// The rotation about z.
    pub fn from_rotation_z(angle: impl Arg<Val<T>, T>) -> Self {
        Self::from_axis_angle(Tuple::<T, 3>::Z, angle)
    }

    /// The least rotation that takes the direction `from` to the direction `to`.
    pub fn from_rotation_arc(from: Tuple<T, 3>, to: Tuple<T, 3>) -> Self {
        // Rounding decides the cross product of near opposites, so it is squared up with `from`.
        let across = from.cross(to).reject_from(from);
        let axis = across.normalize_or(from.any_orthogonal_vector().normalize());
        Self::from_axis_angle(axis, from.angle_between(to))
    }

    /// The rotation that a rotation matrix performs.
    pub fn from_mat3(matrix: &Matrix<T, 3, 3>) -> Self {
        // Each candidate is the answer times one of its components; the greatest is the most accurate.
        let (sum, skew) = (*matrix + matrix.transpose(), *matrix - matrix.transpose());
        let twist = Tuple::<T, 3>::new(skew[(2, 1)], skew[(0, 2)], skew[(1, 0)]);
        let real = Val::ONE + matrix.trace();
        let best = (0..3).fold((twist.extend(real), real), |(best, size), axis| {
            let mut candidate = sum.col(axis).extend(twist[axis]);
            candidate[axis] += Val::ONE - matrix.trace();
            (candidate[axis].cmpgt(size).select(candidate, best), size.max(candidate[axis]))
        });
        Self(best.0).normalize()
    }

    /// The rotation in the top left of a transform that does not scale.
    pub fn from_mat4(matrix: &Matrix<T, 4, 4>) -> Self {
        Self::from_mat3(&matrix.resize())
    }

    pub(super) fn to_matrix(self) -> Matrix<T, 3, 3> {
        let (axis, doubled) = (self.xyz(), self.xyz() + self.xyz());
        let (squares, twist) = (axis * doubled, doubled * self.w);
        Matrix::from_fn(|row, column| match (column + 3 - row) % 3 {
            0 => Val::ONE - (squares[(row + 1) % 3] + squares[(row + 2) % 3]),
            1 => axis[row] * doubled[column] - twist[3 - row - column],
            _ => axis[column] * doubled[row] + twist[3 - row - column],
        })
    }

    /// The unit axis, and the angle from 0 to 2 pi. With no rotation, the axis is x.
    pub fn to_axis_angle(self) -> (Tuple<T, 3>, Val<T>) {
        let half = self.xyz().length().atan2(self.w);
        (self.xyz().normalize_or(Tuple::<T, 3>::X), half + half)
    }

    /// The quaternion with the imaginary part negated.
    pub fn conjugate(self) -> Self {
        Self((-self.xyz()).extend(self.w))
    }

    /// The quaternion whose product with this one is the identity, at any length.
    pub fn inverse(self) -> Self {
        self.conjugate() * self.length_squared().recip()
    }

    /// The dot product of the components.
    pub fn dot(self, other: Self) -> Val<T> {
        self.0.dot(other.0)
    }

    /// The length.
    pub fn length(self) -> Val<T> {
        self.0.length()
    }

    /// The square of the length.
    pub fn length_squared(self) -> Val<T> {
        self.0.length_squared()
    }

    /// The quaternion of length 1 in this direction.
    pub fn normalize(self) -> Self {
        Self(self.0.normalize())
    }

    /// Of the two signs of `other`, which are one rotation, the one nearer to `self`.
    fn nearer(self, other: Self) -> Tuple<T, 4> {
        self.dot(other).cmplt(Val::ZERO).select(-other.0, other.0)
    }

    /// The angle of the least rotation from this one to `other`.
    pub fn angle_between(self, other: Self) -> Val<T> {
        self.0.angle_between(self.nearer(other)) * number::<T>(2.0)
    }

    /// The normalised linear blend toward `end`, the short way round.
    pub fn lerp(self, end: Self, t: impl Arg<Val<T>, T>) -> Self {
        Self(self.0.lerp(self.nearer(end), Arg::<Val<T>, T>::spread(t))).normalize()
    }

    /// The blend toward `end` at a constant angular speed, the short way round.
    pub fn slerp(self, end: Self, t: impl Arg<Val<T>, T>) -> Self {
        let (end, t): (_, Val<T>) = (self.nearer(end), t.spread());
        let angle = self.0.angle_between(end);
        let sum = self.0 * ((Val::ONE - t) * angle).sin() + end * (t * angle).sin();
        Self(sum.normalize_or(self.0))
    }

    /// `self * vector`.
    pub fn mul_vec3(self, vector: Tuple<T, 3>) -> Tuple<T, 3> {
        self * vector
    }

    fn map(self, change: impl FnMut(Val<T>) -> Val<T>) -> Self {
        Self(self.0.map(change))
    }

    fn zip_map(self, other: Self, combine: impl Fn(Val<T>, Val<T>) -> Val<T>) -> Self {
        Self(Tuple::from_fn(|at| combine(self.0[at], other.0[at])))
    }
}

impl<T: FloatElement> Default for Quaternion<T> {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl<T: FloatElement> Mul for Quaternion<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.xyz(), other.xyz());
        Self((b * self.w + a * other.w + a.cross(b)).extend(self.w * other.w - a.dot(b)))
    }
}

impl<T: FloatElement> Mul<Tuple<T, 3>> for Quaternion<T> {
    type Output = Tuple<T, 3>;

    fn mul(self, vector: Tuple<T, 3>) -> Tuple<T, 3> {
        let turn = self.xyz().cross(vector) * number::<T>(2.0);
        vector + turn * self.w + self.xyz().cross(turn)
    }
}

impl<T: FloatElement> Deref for Quaternion<T> {
    type Target = Xyzw<Val<T>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: FloatElement> DerefMut for Quaternion<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

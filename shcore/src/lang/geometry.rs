//! Lengths, directions and angles of tuples, with glam's names.

use super::methods::number;
use super::{Arg, FloatElement, Number, Numeric, Real, Tuple, Val, Vector};

impl<T: FloatElement, const N: usize> Tuple<T, N> {
    /// `1 / self.length()`.
    pub fn length_recip(self) -> Val<T> {
        self.length().recip()
    }

    /// The unit vector in this direction, or `fallback` if the length is zero or not finite.
    pub fn normalize_or(self, fallback: Self) -> Self {
        let scale = self.length_recip();
        (scale.is_finite() & scale.cmpgt(Val::ZERO)).select(self * scale, fallback)
    }

    /// [`normalize_or`](Self::normalize_or) with a fallback of zero.
    pub fn normalize_or_zero(self) -> Self {
        self.normalize_or(Self::ZERO)
    }

    /// Whether the length is within about 1e-4 of 1.
    pub fn is_normalized(self) -> Val<bool> {
        self.length_squared().abs_diff_eq(Val::ONE, number::<T>(2e-4))
    }

    /// The vector in this direction whose length is limited to `min..=max`. Zero stays zero.
    pub fn clamp_length(self, min: impl Arg<Val<T>, T>, max: impl Arg<Val<T>, T>) -> Self {
        let length = self.length();
        length.cmpgt(Val::ZERO).select(self * (length.clamp(min, max) / length), self)
    }

    /// The vector in this direction that is no longer than `max`.
    pub fn clamp_length_max(self, max: impl Arg<Val<T>, T>) -> Self {
        self.clamp_length(Val::ZERO, max)
    }

    /// The vector in this direction that is no shorter than `min`.
    pub fn clamp_length_min(self, min: impl Arg<Val<T>, T>) -> Self {
        self.clamp_length(min, number::<T>(f64::INFINITY))
    }

    /// The point that is `distance` nearer to `target`, and not past it.
    pub fn move_towards(self, target: Self, distance: impl Arg<Val<T>, T>) -> Self {
        let (way, distance): (Self, Val<T>) = (target - self, distance.spread());
        let length = way.length();
        length.cmple(distance.max(Val::ZERO)).select(target, self + way * (distance / length))
    }

    /// The part of this vector along `other`.
    pub fn project_onto(self, other: Self) -> Self {
        other * (self.dot(other) / other.length_squared())
    }

    /// The part of this vector along the unit vector `other`.
    pub fn project_onto_normalized(self, other: Self) -> Self {
        other * self.dot(other)
    }

    /// The part of this vector at right angles to `other`.
    pub fn reject_from(self, other: Self) -> Self {
        self - self.project_onto(other)
    }

    /// The part of this vector at right angles to the unit vector `other`.
    pub fn reject_from_normalized(self, other: Self) -> Self {
        self - self.project_onto_normalized(other)
    }

    /// This incoming direction after a bounce off a surface with the unit `normal`.
    pub fn reflect(self, normal: Self) -> Self {
        self - normal * (self.dot(normal) * number::<T>(2.0))
    }

    /// This incoming unit direction after crossing a surface with the unit `normal`, where `eta` is
    /// the index of refraction before it over that behind it. Total reflection gives zero.
    pub fn refract(self, normal: Self, eta: impl Arg<Val<T>, T>) -> Self {
        let (eta, cosine): (Val<T>, _) = (eta.spread(), self.dot(normal));
        let squared = Val::ONE - eta * eta * (Val::ONE - cosine * cosine);
        let bent = self * eta - normal * (eta * cosine + squared.sqrt());
        squared.cmpge(Val::ZERO).select(bent, Self::ZERO)
    }

    /// This normal if `reference` points against `incident`, else its negative, as in GLSL.
    pub fn faceforward(self, incident: Self, reference: Self) -> Self {
        reference.dot(incident).cmplt(Val::ZERO).select(self, -self)
    }

    /// The angle to `other`, from 0 to pi. It stays accurate when they are nearly parallel.
    pub fn angle_between(self, other: Self) -> Val<T> {
        let (a, b) = (self * other.length(), other * self.length());
        (a - b).length().atan2((a + b).length()) * number::<T>(2.0)
    }
}

impl<T: FloatElement> Tuple<T, 2> {
    /// The unit vector at `angle` radians from x toward y.
    pub fn from_angle(angle: impl Arg<Val<T>, T>) -> Self {
        let (sin, cos) = Arg::<Val<T>, T>::spread(angle).sin_cos();
        Self::new(cos, sin)
    }

    /// The angle from x toward y, from -pi to pi.
    pub fn to_angle(self) -> Val<T> {
        self.y.atan2(self.x)
    }

    /// The angle that turns this vector to `other`, from -pi to pi.
    pub fn angle_to(self, other: Self) -> Val<T> {
        self.perp_dot(other).atan2(self.dot(other))
    }

    /// `other`, turned by this vector's angle and scaled by its length: the complex product.
    pub fn rotate(self, other: Self) -> Self {
        other * self.x + other.perp() * self.y
    }
}

impl<T: FloatElement> Tuple<T, 3> {
    /// Some vector at right angles to this one.
    pub fn any_orthogonal_vector(self) -> Self {
        self.x.abs().cmpgt(self.y.abs()).select(self.cross(Self::Y), self.cross(Self::X))
    }

    /// Two unit vectors that make a right-handed frame with this unit vector as the third.
    pub fn any_orthonormal_pair(self) -> (Self, Self) {
        let first = self.any_orthogonal_vector().normalize();
        (first, self.cross(first))
    }
}

impl<T: Number> Tuple<T, 2> {
    /// The vector turned by a quarter, from x toward y.
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The determinant of the two vectors.
    pub fn perp_dot(self, other: Self) -> Val<T> {
        self.x * other.y - self.y * other.x
    }
}

impl<T: Number> Tuple<T, 3> {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        self.yzx() * other.zxy() - other.yzx() * self.zxy()
    }
}

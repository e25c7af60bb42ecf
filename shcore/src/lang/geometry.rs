//! Vector operations that need a particular length.

use super::{Number, Tuple, Val};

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

//! Matrices that rotate, scale, move and project. Angles are in radians, and turn right-handedly.

use super::methods::number;
use super::{Arg, FloatElement, Matrix, Quaternion, Real, Tuple, Val};

/// The rotation that turns axis `from` toward axis `to`.
fn plane_rotation<T: FloatElement, const N: usize>(
    from: usize,
    to: usize,
    angle: Val<T>,
) -> Matrix<T, N, N> {
    let ((sin, cos), mut matrix) = (angle.sin_cos(), Matrix::IDENTITY);
    (matrix[(from, from)], matrix[(from, to)]) = (cos, -sin);
    (matrix[(to, from)], matrix[(to, to)]) = (sin, cos);
    matrix
}

macro_rules! plane_rotations {
    ($($size:literal)*) => {$(
        impl<T: FloatElement> Matrix<T, $size, $size> {
            /// The 2D rotation from x toward y.
            pub fn from_angle(angle: impl Arg<Val<T>, T>) -> Self {
                plane_rotation(0, 1, angle.spread())
            }
        }
    )*};
}

plane_rotations!(2 3);

macro_rules! space_rotations {
    ($($size:literal)*) => {$(
        impl<T: FloatElement> Matrix<T, $size, $size> {
            /// The rotation about x.
            pub fn from_rotation_x(angle: impl Arg<Val<T>, T>) -> Self {
                plane_rotation(1, 2, angle.spread())
            }

            /// The rotation about y.
            pub fn from_rotation_y(angle: impl Arg<Val<T>, T>) -> Self {
                plane_rotation(2, 0, angle.spread())
            }

            /// The rotation about z.
            pub fn from_rotation_z(angle: impl Arg<Val<T>, T>) -> Self {
                plane_rotation(0, 1, angle.spread())
            }

            /// The rotation about the unit vector `axis`.
            pub fn from_axis_angle(axis: Tuple<T, 3>, angle: impl Arg<Val<T>, T>) -> Self {
                Self::from_quat(Quaternion::from_axis_angle(axis, angle))
            }

            /// The rotation that a unit quaternion stands for.
            pub fn from_quat(rotation: Quaternion<T>) -> Self {
                rotation.to_matrix().resize()
            }
        }
    )*};
}

space_rotations!(3 4);

macro_rules! affine {
    ($($size:literal $dimensions:literal $point:ident $vector:ident;)*) => {$(
        impl<T: FloatElement> Matrix<T, $size, $size> {
            /// The homogeneous transform that moves points by `offset`.
            pub fn from_translation(offset: Tuple<T, $dimensions>) -> Self {
                Self::from_linear(Matrix::IDENTITY, offset)
            }

            /// The homogeneous transform that scales each axis.
            pub fn from_scale(scale: Tuple<T, $dimensions>) -> Self {
                Self::from_diagonal(scale.extend(Val::ONE))
            }

            fn from_linear(
                linear: Matrix<T, $dimensions, $dimensions>,
                offset: Tuple<T, $dimensions>,
            ) -> Self {
                let mut matrix: Self = linear.resize();
                *matrix.col_mut($dimensions) = offset.extend(Val::ONE);
                matrix
            }

            /// Transforms a point, with no perspective division.
            pub fn $point(self, point: Tuple<T, $dimensions>) -> Tuple<T, $dimensions> {
                self.$vector(point) + self.col($dimensions).truncate()
            }

            /// Transforms a direction, which translation does not change.
            pub fn $vector(self, vector: Tuple<T, $dimensions>) -> Tuple<T, $dimensions> {
                self.resize::<$dimensions, $dimensions>() * vector
            }
        }
    )*};
}

affine! {
    3 2 transform_point2 transform_vector2;
    4 3 transform_point3 transform_vector3;
}

impl<T: FloatElement> Matrix<T, 2, 2> {
    /// Scales, then rotates.
    pub fn from_scale_angle(scale: Tuple<T, 2>, angle: impl Arg<Val<T>, T>) -> Self {
        let rotation = Self::from_angle(angle);
        Self::from_cols(rotation.x_axis * scale.x, rotation.y_axis * scale.y)
    }
}

impl<T: FloatElement> Matrix<T, 3, 3> {
    /// The homogeneous 2D transform that scales, then rotates, then moves.
    pub fn from_scale_angle_translation(
        scale: Tuple<T, 2>,
        angle: impl Arg<Val<T>, T>,
        translation: Tuple<T, 2>,
    ) -> Self {
        Self::from_linear(Matrix::<T, 2, 2>::from_scale_angle(scale, angle), translation)
    }

    /// Transforms a point, with the perspective division: a homography.
    pub fn project_point2(self, point: Tuple<T, 2>) -> Tuple<T, 2> {
        let projected = self * point.extend(Val::ONE);
        projected.truncate() / projected.z
    }
}

impl<T: FloatElement> Matrix<T, 4, 4> {
    /// The transform that scales, then rotates, then moves.
    pub fn from_scale_rotation_translation(
        scale: Tuple<T, 3>,
        rotation: Quaternion<T>,
        translation: Tuple<T, 3>,
    ) -> Self {
        let rotation = rotation.to_matrix();
        let scaled = Matrix::from_fn(|row, column| rotation[(row, column)] * scale[column]);
        Self::from_linear(scaled, translation)
    }

    /// The transform that rotates, then moves.
    pub fn from_rotation_translation(rotation: Quaternion<T>, translation: Tuple<T, 3>) -> Self {
        Self::from_linear(rotation.to_matrix(), translation)
    }

    /// The view from `eye`, with `center` along -z and `up` toward y.
    pub fn look_at_rh(eye: Tuple<T, 3>, center: Tuple<T, 3>, up: Tuple<T, 3>) -> Self {
        let back = (eye - center).normalize();
        let right = up.cross(back).normalize();
        let rotation = Matrix::from_row_vectors([right, back.cross(right), back]);
        Self::from_linear(rotation, -(rotation * eye))
    }

    /// The perspective projection that looks along -z, with depths from 0 at `near` to 1 at `far`.
    pub fn perspective_rh(
        fov_y: impl Arg<Val<T>, T>,
        aspect_ratio: impl Arg<Val<T>, T>,
        near: impl Arg<Val<T>, T>,
        far: impl Arg<Val<T>, T>,
    ) -> Self {
        let [fov_y, aspect_ratio, near, far]: [Val<T>; 4] =
            [fov_y.spread(), aspect_ratio.spread(), near.spread(), far.spread()];
        let (height, depth) = ((fov_y * number::<T>(0.5)).tan().recip(), far / (near - far));
        let diagonal = Tuple::<T, 4>::new(height / aspect_ratio, height, depth, Val::ZERO);
        let mut matrix = Self::from_diagonal(diagonal);
        (matrix[(3, 2)], matrix[(2, 3)]) = (-Val::ONE, depth * near);
        matrix
    }

    /// Transforms a point, with the perspective division.
    pub fn project_point3(self, point: Tuple<T, 3>) -> Tuple<T, 3> {
        let projected = self * point.extend(Val::ONE);
        projected.truncate() / projected.w
    }
}

//! A function's arguments, or a frame's properties.

use std::ffi::CStr;
use std::ptr::NonNull;

use vapoursynth4_sys::{self as ffi, VSMapPropertyError, VSPropertyType};

use super::Clip;

/// Lists of values, by name.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    pub(super) api: &'static ffi::VSAPI,
    pub(super) map: &'a ffi::VSMap,
}

type Getter<T> = unsafe extern "system-unwind" fn(
    *const ffi::VSMap,
    *const std::ffi::c_char,
    i32,
    *mut VSMapPropertyError,
) -> T;

impl<'a> Map<'a> {
    fn get<T>(self, getter: Getter<T>, key: &CStr, index: i32) -> Option<T> {
        let mut error = VSMapPropertyError::Success;
        // SAFETY: the map is live. Given a place for the error, a getter checks key, type and index.
        let value = unsafe { getter(self.map, key.as_ptr(), index, &mut error) };
        (error == VSMapPropertyError::Success).then_some(value)
    }

    fn kind(self, key: &CStr) -> VSPropertyType {
        // SAFETY: the map is live, and any key may be asked for.
        unsafe { (self.api.mapGetType)(self.map, key.as_ptr()) }
    }

    fn bytes(self, key: &CStr, index: i32) -> Option<&'a [u8]> {
        let start = self.get(self.api.mapGetData, key, index)?;
        let length = self.get(self.api.mapGetDataSize, key, index)?;
        // SAFETY: the map holds that many bytes there, and is borrowed for as long as they are.
        Some(unsafe { std::slice::from_raw_parts(start.cast(), length as usize) })
    }

    pub fn contains(self, key: &CStr) -> bool {
        self.kind(key) != VSPropertyType::Unset
    }

    /// Whether it holds integers rather than floats, if it holds either.
    pub fn is_integer(self, key: &CStr) -> Option<bool> {
        let kind = self.kind(key);
        matches!(kind, VSPropertyType::Int | VSPropertyType::Float)
            .then_some(kind == VSPropertyType::Int)
    }

    pub fn integer(self, key: &CStr) -> Option<i64> {
        self.get(self.api.mapGetInt, key, 0)
    }

    /// The first number of a list, or the first byte of a string.
    pub fn number(self, key: &CStr) -> Option<f32> {
        match self.kind(key) {
            VSPropertyType::Int => self.integer(key).map(|value| value as f32),
            VSPropertyType::Float => self.get(self.api.mapGetFloat, key, 0).map(|v| v as f32),
            _ => self.bytes(key, 0).map(|bytes| bytes.first().map_or(0.0, |&byte| byte.into())),
        }
    }

    pub fn strings(self, key: &CStr) -> impl Iterator<Item = String> {
        let all = (0..).map_while(move |index| self.bytes(key, index));
        all.map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// `key` must be an argument that is declared as `vnode`.
    pub(super) fn clips(self, key: &CStr) -> Vec<Clip> {
        let node = |index| NonNull::new(self.get(self.api.mapGetNode, key, index)?);
        (0..).map_while(node).map(|node| Clip { api: self.api, node }).collect()
    }
}

//! Where the bytes of a view are: on the host, or on a device.

use std::any::Any;

/// Memory on a device, which only that device's backend can reach.
pub trait Resident: Any + Send + Sync {
    /// How many bytes it has.
    fn bytes(&self) -> usize;
}

/// Borrowed bytes. Those of a device show as an empty slice, so the host cannot touch them.
#[derive(Clone, Copy, Default)]
pub struct Memory<'a, B> {
    pub(crate) host: B,
    pub(crate) resident: Option<&'a dyn Resident>,
}

impl<'a, B: AsRef<[u8]>> Memory<'a, B> {
    /// Bytes on the host.
    pub fn host(host: B) -> Self {
        Self { host, resident: None }
    }

    /// The device memory, unless the bytes are on the host.
    pub fn resident(&self) -> Option<&'a dyn Resident> {
        self.resident
    }

    pub(super) fn bytes(&self) -> usize {
        self.resident.map_or(self.host.as_ref().len(), Resident::bytes)
    }
}

impl<'a> From<&'a dyn Resident> for Memory<'a, &'a [u8]> {
    fn from(resident: &'a dyn Resident) -> Self {
        Self { host: &[], resident: Some(resident) }
    }
}

impl<'a> From<&'a mut dyn Resident> for Memory<'a, &'a mut [u8]> {
    fn from(resident: &'a mut dyn Resident) -> Self {
        Self { host: &mut [], resident: Some(resident) }
    }
}

impl<B: AsRef<[u8]>> AsRef<[u8]> for Memory<'_, B> {
    fn as_ref(&self) -> &[u8] {
        self.host.as_ref()
    }
}

impl AsMut<[u8]> for Memory<'_, &mut [u8]> {
    fn as_mut(&mut self) -> &mut [u8] {
        self.host
    }
}

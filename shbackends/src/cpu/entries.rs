//! Calls the functions of an object file, on this processor or on an emulated one.

use std::fmt::Debug;

use shcore::Result;

use crate::jit::Library;

/// Runs code for another processor, so that tests can hold it to this one's results.
///
/// # Safety
/// A call must do to this process's memory what the function would do if it ran here.
pub unsafe trait Emulator: Debug + Send + Sync {
    /// Loads an object file. The result calls one of `functions`, by its position.
    fn load(&self, object: &[u8], functions: &[String]) -> Result<EmulatedCall>;
}

/// Takes a function's position and its arguments, and gives its result.
pub type EmulatedCall = Box<dyn Fn(usize, [u64; 5]) -> i32 + Send + Sync>;

type RowsFunction = unsafe extern "C" fn(*const u64, *mut u64, i32);
type SpanFunction = unsafe extern "C" fn(*const u64, *const u64, i32, i32, i32) -> i32;

/// The two functions of each pass; see [`kernel`](super::kernel).
pub enum Entries {
    Native { functions: Vec<(RowsFunction, SpanFunction)>, _library: Library },
    Emulated(EmulatedCall),
}

/// The names of a pass's functions.
pub fn names(pass: usize) -> [String; 2] {
    [format!("rows{pass}"), format!("span{pass}")]
}

impl Entries {
    pub fn load(object: &[u8], passes: usize, emulator: Option<&dyn Emulator>) -> Result<Self> {
        let names = (0..passes).map(names);
        if let Some(emulator) = emulator {
            return emulator.load(object, &names.flatten().collect::<Vec<_>>()).map(Self::Emulated);
        }
        let library = Library::load(object)?;
        // SAFETY: `kernel::emit` gave the functions these types, and they stay with their library.
        let find = |[rows, span]: [String; 2]| unsafe {
            Ok((library.function(&rows)?, library.function(&span)?))
        };
        Ok(Self::Native { functions: names.map(find).collect::<Result<_>>()?, _library: library })
    }

    /// Fills in the addresses of the streams for the band at row `y`.
    ///
    /// # Safety
    /// The slots must be those of the pass, and describe live buffers. Each stream needs an address.
    #[inline]
    pub unsafe fn rows(&self, pass: usize, slots: &[u64], addresses: &mut [u64], y: usize) {
        let (slots, addresses) = (slots.as_ptr(), addresses.as_mut_ptr());
        match self {
            // SAFETY: the caller vouches for the arguments.
            Self::Native { functions, .. } => unsafe {
                functions[pass].0(slots, addresses, y as i32)
            },
            Self::Emulated(call) => {
                call(2 * pass, [slots as u64, addresses as u64, y as u64, 0, 0]);
            }
        }
    }

    /// Runs the vectors that start in `from..to`, and returns whether every loop ended.
    ///
    /// # Safety
    /// As for [`rows`](Self::rows), and each address must have room for all that those vectors touch.
    #[inline]
    pub unsafe fn span(
        &self,
        pass: usize,
        slots: &[u64],
        addresses: &[u64],
        [y, from, to]: [usize; 3],
    ) -> bool {
        let (slots, addresses) = (slots.as_ptr(), addresses.as_ptr());
        let status = match self {
            // SAFETY: the caller vouches for the arguments.
            Self::Native { functions, .. } => unsafe {
                functions[pass].1(slots, addresses, y as i32, from as i32, to as i32)
            },
            Self::Emulated(call) => {
                let [y, from, to] = [y, from, to].map(|int| int as u64);
                call(2 * pass + 1, [slots as u64, addresses as u64, y, from, to])
            }
        };
        status == 0
    }
}

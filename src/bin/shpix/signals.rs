//! Removes unfinished outputs before a signal ends the command.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{io, mem, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::temporary;

/// The signal that has come, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn watch() -> io::Result<()> {
    // With a handler, a write past `ulimit -f` fails as it does on a full disk.
    flag::register(SIGXFSZ, Arc::default())?;
    let mut endings = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    endings.retain(|&signal| !is_ignored(signal));
    for &signal in &endings {
        flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
    }
    let mut signals = Signals::new(endings)?;
    thread::Builder::new().spawn(move || signals.forever().for_each(|_| obey()))?;
    obey();
    Ok(())
}

/// Ends the command if a signal has come. Ctrl-C also ends whatever feeds it, so the input can
/// look complete before the watching thread wakes.
pub fn obey() {
    let signal = RECEIVED.load(Ordering::SeqCst);
    if signal != 0 {
        let mut unfinished = temporary::unfinished();
        unfinished.clear();
        low_level::emulate_default_handler(signal as c_int).ok();
    }
}

/// Whether the parent wants the command to outlive `signal`, as `nohup` does.
#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

//! Reads, computes and writes at the same time, in a fixed number of buffers.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use anyhow::{Result, anyhow};

/// One being filled, one being emptied, and one to absorb uneven speeds.
const BUFFERS: usize = 3;

/// Passes everything that `read` gives through `compute` to `write`, until `read` returns false.
pub fn overlap<In: Send + 'static, Out: Send>(
    (new_input, new_output): (impl Fn() -> In, impl Fn() -> Out),
    mut read: impl FnMut(&mut In) -> Result<bool> + Send + 'static,
    mut compute: impl FnMut(&In, &mut Out) -> Result<()>,
    mut write: impl FnMut(&mut Out) -> Result<()> + Send,
) -> Result<()> {
    let (recycle_input, free_inputs) = pool(new_input);
    let (recycle_output, free_outputs) = pool(new_output);
    let (send_input, inputs) = channel();
    let (send_output, outputs) = channel();

    // Never joined, so that an error is reported at once even if the source has stalled.
    thread::Builder::new().spawn(move || {
        for mut input in free_inputs {
            let result = read(&mut input).map(|more| more.then_some(input));
            let more = matches!(result, Ok(Some(_)));
            if send_input.send(result).is_err() || !more {
                break;
            }
        }
    })?;

    thread::scope(|scope| {
        let writer = thread::Builder::new().spawn_scoped(scope, move || {
            outputs.into_iter().try_for_each(|mut output| {
                write(&mut output)?;
                recycle_output.send(output).ok();
                Ok(())
            })
        })?;
        // A channel only closes early when its other end has failed, and that end has the error.
        let compute_all = move || -> Result<()> {
            for mut output in free_outputs {
                let Some(input) = inputs.recv()?? else { break };
                compute(&input, &mut output)?;
                recycle_input.send(input).ok();
                if send_output.send(output).is_err() {
                    break;
                }
            }
            Ok(())
        };
        let computed = compute_all();
        writer.join().unwrap_or_else(|_| Err(anyhow!("the writer crashed"))).and(computed)
    })
}

fn pool<T>(new: impl Fn() -> T) -> (Sender<T>, Receiver<T>) {
    let (recycle, free) = channel();
    for _ in 0..BUFFERS {
        recycle.send(new()).ok();
    }
    (recycle, free)
}

//! Reads, computes and writes at the same time, in a fixed number of buffers.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use anyhow::{Result, anyhow};

/// For each worker: one being filled, one being emptied, and one to absorb uneven speeds.
const BUFFERS: usize = 3;

/// An item, the end of all items, or why there are no more.
type Next<T> = Result<Option<T>>;

/// Passes everything that `read` gives through a worker to `write`, until `read` returns false.
///
/// The workers take the items in turn, and `write` gets them in order.
pub fn overlap<In: Send + 'static, Out: Send>(
    (new_input, new_output): (impl Fn() -> Result<In>, impl Fn() -> Result<Out>),
    mut read: impl FnMut(&mut In) -> Result<bool> + Send + 'static,
    workers: Vec<impl FnMut(&In, &mut Out) -> Result<()> + Send>,
    mut write: impl FnMut(&mut Out) -> Result<()>,
) -> Result<()> {
    let (recycle_input, free_inputs) = pool(BUFFERS + workers.len() - 1, &new_input)?;
    let (senders, inputs): (Vec<_>, Vec<_>) = workers.iter().map(|_| channel()).unzip();
    let (readers_feeds, feeds) = (Feeds(senders.clone()), Feeds(senders));

    // Never joined, so that an error is reported at once even if the source has stalled.
    thread::Builder::new().spawn(move || {
        for (mut input, feed) in free_inputs.into_iter().zip(readers_feeds.0.iter().cycle()) {
            let next = read(&mut input).map(|more| more.then_some(input));
            let more = matches!(next, Ok(Some(_)));
            if feed.send(next).is_err() || !more {
                break;
            }
        }
    })?;

    thread::scope(|scope| {
        // These are dropped before the scope waits, which ends every worker.
        let (_feeds, mut results) = (feeds, Vec::new());
        for (mut compute, inputs) in workers.into_iter().zip(inputs) {
            let (recycle_output, free_outputs) = pool(BUFFERS, &new_output)?;
            let ((send_output, outputs), recycle_input) = (channel(), recycle_input.clone());
            results.push((outputs, recycle_output));
            thread::Builder::new().spawn_scoped(scope, move || {
                for (mut output, next) in free_outputs.into_iter().zip(inputs) {
                    let computed = next.and_then(|input| {
                        let Some(input) = input else { return Ok(None) };
                        compute(&input, &mut output)?;
                        recycle_input.send(input).ok();
                        Ok(Some(output))
                    });
                    let more = matches!(computed, Ok(Some(_)));
                    if send_output.send(computed).is_err() || !more {
                        break;
                    }
                }
            })?;
        }
        for (outputs, recycle_output) in results.iter().cycle() {
            let Some(mut output) = outputs.recv()?? else { break };
            write(&mut output)?;
            recycle_output.send(output).ok();
        }
        Ok(())
    })
}

/// The way to each worker. Dropping it wakes those that wait.
struct Feeds<T>(Vec<Sender<Next<T>>>);

impl<T> Drop for Feeds<T> {
    fn drop(&mut self) {
        for feed in &self.0 {
            feed.send(Err(anyhow!("the reader stopped"))).ok();
        }
    }
}

fn pool<T>(count: usize, new: impl Fn() -> Result<T>) -> Result<(Sender<T>, Receiver<T>)> {
    let (recycle, free) = channel();
    for _ in 0..count {
        recycle.send(new()?).ok();
    }
    Ok((recycle, free))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use anyhow::ensure;

    use super::*;

    #[test]
    fn workers_run_together_and_results_keep_their_order() {
        let (mut numbers, mut written, together) = (0..30, Vec::new(), Barrier::new(3));
        let read = move |input: &mut u32| Ok(numbers.next().map(|next| *input = next).is_some());
        let double = |input: &u32, output: &mut u32| {
            together.wait();
            *output = 2 * input;
            Ok(())
        };
        let write = |output: &mut u32| {
            written.push(*output);
            Ok(())
        };
        overlap((|| Ok(0), || Ok(0)), read, vec![double; 3], write).unwrap();
        assert_eq!(written, Vec::from_iter((0..60).step_by(2)));
    }

    #[test]
    fn a_failure_is_reported_while_the_source_stalls() {
        let (send, source) = channel();
        (0..2).for_each(|number| send.send(number).unwrap());
        let read = move |input: &mut u32| Ok(source.recv().map(|next| *input = next).is_ok());
        let compute = |input: &u32, _: &mut u32| {
            ensure!(*input != 1, "item 1 is bad");
            Ok(())
        };
        let result = overlap((|| Ok(0), || Ok(0)), read, vec![compute; 3], |_| Ok(()));
        assert_eq!(result.unwrap_err().to_string(), "item 1 is bad");
    }
}

//! Times a kernel on images that stay on its device, as a contender of `benches/peers/turns.py`.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use shpix::prelude::*;

use crate::arrays::{Array, Storage};
use crate::bind_all;

// As for the peers, in `benches/peers/gpu_clock.py`.
const SETS: std::ops::RangeInclusive<usize> = 2..=64;
const LAPS: usize = 3;
const MEASURING_TIME: Duration = Duration::from_millis(100);

pub struct Job<'a> {
    pub device: &'a Device,
    pub kernel: &'a Kernel,
    pub inputs: &'a [Array],
    pub storage: Storage,
}

impl Job<'_> {
    fn run_from_host(&self, kernel: &Kernel, output: &mut Array) -> shpix::Result<()> {
        let images = self.inputs.iter().map(|input| input.image(self.storage));
        bind_all(kernel, images)?.run(output.image_mut(self.storage))
    }

    /// Takes turns among sets of images that add up to `rotated_bytes`. Saves the last set's output.
    pub fn measure(
        &self,
        mut output: Array,
        rotated_bytes: usize,
        exact: bool,
        saved: &Path,
    ) -> Result<(), Box<dyn Error>> {
        let bytes = self.inputs.iter().chain([&output]).map(|array| array.bytes().len()).sum();
        let count = rotated_bytes.div_ceil(bytes).clamp(*SETS.start(), *SETS.end());
        let upload = |array: &Array| self.device.upload(&array.image(self.storage));
        let set =
            |_| Ok((self.inputs.iter().map(upload).collect::<Result<_, _>>()?, upload(&output)?));
        let mut sets: Vec<(Vec<DeviceImage>, DeviceImage)> =
            (0..count).map(set).collect::<shpix::Result<_>>()?;
        let lap = |sets: &mut [(Vec<DeviceImage>, DeviceImage)]| {
            sets.iter_mut().try_for_each(|(inputs, output)| {
                bind_all(self.kernel, inputs.iter().map(AsImage::as_image))?.run(output)
            })
        };

        lap(&mut sets)?;
        sets[count - 1].1.download(&mut output.image_mut(self.storage))?;
        output.write(saved)?;
        if exact {
            let resident = output.bytes().to_vec();
            self.run_from_host(&Device::cpu().load(self.kernel.program())?, &mut output)?;
            if resident != output.bytes() {
                return Err("the output does not have the CPU's bits".into());
            }
        }

        println!("ready");
        std::io::stdin().read_line(&mut String::new())?;
        let host_ms = median_ms(|| {
            let start = Instant::now();
            self.run_from_host(self.kernel, &mut output).map(|()| start.elapsed())
        })?;
        let device_ms = median_ms(|| {
            // The device is busy with this lap while the timed one is queued.
            lap(&mut sets)?;
            Ok(self.device.time(|| lap(&mut sets))? / count as u32)
        })?;
        println!(r#"{{"device_ms": {device_ms}, "host_ms": {host_ms}, "bytes": {bytes}}}"#);
        Ok(())
    }
}

/// The median of many samples, after one that warms up.
fn median_ms(mut sample: impl FnMut() -> shpix::Result<Duration>) -> shpix::Result<f64> {
    sample()?;
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < LAPS || start.elapsed() < MEASURING_TIME {
        samples.push(sample()?);
    }
    samples.sort();
    Ok(samples[samples.len() / 2].as_secs_f64() * 1e3)
}

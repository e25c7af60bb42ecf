//! Streams the frames of videos through a computation.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::batch::Job;
use crate::engine::Engine;
use crate::files::{self, Reader};
use crate::formats::Format;
use crate::overlap::overlap;
use crate::y4m::{Frame, Header};

pub fn check_format(job: &Job) -> Result<()> {
    let is_y4m = job.format.is_none_or(|format| format == Format::Y4m);
    ensure!(is_y4m, "a video can only be written as Y4M");
    Ok(())
}

/// The frames of all sources at one time.
pub struct Moment {
    pub number: i64,
    /// They are shared only by a source that has ended.
    pub frames: Vec<Arc<Frame>>,
}

/// A source after the first. It repeats its last frame when it ends.
pub struct Companion {
    pub name: String,
    pub header: Header,
    pub reader: Reader,
}

/// Reads the sources in step, until the first ends.
struct Sources {
    first: Reader,
    /// Each with its latest frame, and whether it has ended.
    companions: Vec<(Companion, Option<Arc<Frame>>, bool)>,
    count: i64,
}

impl Sources {
    fn read(&mut self, moment: &mut Moment) -> Result<bool> {
        let number = self.count + 1;
        (moment.number, self.count) = (self.count, number);
        let read = |frame: &mut Arc<Frame>, reader: &mut Reader| {
            let frame = Arc::get_mut(frame).expect("only a source that has ended shares its frame");
            frame.read(reader).with_context(|| format!("frame {number}"))
        };
        if !read(&mut moment.frames[0], &mut self.first)? {
            return Ok(false);
        }
        for (frame, (source, latest, ended)) in
            moment.frames[1..].iter_mut().zip(&mut self.companions)
        {
            let name = &source.name;
            *ended = *ended || source.reader.fill_buf().with_context(|| name.clone())?.is_empty();
            match latest.take().filter(|_| *ended) {
                Some(last) => *frame = last,
                None => {
                    let is_new = read(frame, &mut source.reader).with_context(|| name.clone())?;
                    ensure!(is_new, "{name} has no frames");
                }
            }
            *latest = Some(frame.clone());
        }
        Ok(true)
    }
}

/// Writes what is computed of each moment. Under `--emit`, one of blank frames is computed instead.
///
/// `new_worker` is called once for each frame that is computed at a time.
pub fn stream<W: FnMut(&Moment, &mut Frame) -> Result<()> + Send>(
    (source, first): (&Header, Reader),
    companions: Vec<Companion>,
    (result, output): (&Header, &Path),
    engine: &Engine,
    new_worker: impl Fn() -> Result<W>,
) -> Result<()> {
    let mut headers = vec![source.clone()];
    headers.extend(companions.iter().map(|each| each.header.clone()));
    if engine.only_prints() {
        let frames = headers.iter().map(|header| Frame::blank(header).map(Arc::new));
        let blank = Moment { number: 0, frames: frames.collect::<Result<_>>()? };
        return new_worker()?(&blank, &mut Frame::blank(result)?);
    }
    let unread = || {
        let frames = headers.iter().map(|header| Arc::new(Frame::unread(header))).collect();
        Moment { number: 0, frames }
    };
    let with_tags = |mut compute: W| {
        move |from: &Moment, to: &mut Frame| {
            to.tags.clone_from(&from.frames[0].tags);
            compute(from, to)
        }
    };
    let companions = companions.into_iter().map(|each| (each, None, false)).collect();
    let mut sources = Sources { first, companions, count: 0 };
    let cannot_write = || files::cannot_write(output);
    files::write(output, |sink| {
        writeln!(sink.writer(), "{result}").with_context(cannot_write)?;
        // Only a whole frame shows that the header's size is worth allocating for.
        let mut opening = unread();
        if !sources.read(&mut opening)? {
            return Ok(());
        }
        let mut opening = Some(opening);
        let read = move |moment: &mut Moment| match opening.take() {
            Some(opening) => {
                *moment = opening;
                Ok(true)
            }
            None => sources.read(moment),
        };
        let workers = (0..engine.frames_at_once()).map(|_| new_worker().map(with_tags));
        overlap(
            (|| Ok(unread()), || Frame::blank(result)),
            read,
            workers.collect::<Result<_>>()?,
            |frame| frame.write(sink.writer()).with_context(cannot_write),
        )
    })
}

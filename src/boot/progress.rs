//! Reads the runner's log as it grows, and reports each step's start and duration.
//!
//! A parallel step counts as one, since the log does not say when a member succeeds.

use super::Say;
use crate::model::machine::Step;

const SECONDS_A_DAY: u32 = 24 * 60 * 60;
/// What follows `running NAME` in the log when a background step starts.
pub(super) const IN_BACKGROUND: &str = " in the background";
/// What follows `running NAME` when a reboot or the end of the run waits for a background step.
const AWAITED: &str = " to its end";
/// The runner's own first step, which is not among the machine's.
pub(super) const SETUP: &str = "setup";

pub(crate) struct StepTime {
    pub name: String,
    pub is_background: bool,
    /// By the guest's clock. A step that did not end has none.
    pub seconds: Option<u32>,
}

/// A step that has started and not ended.
struct Running {
    /// Its place in the list of times.
    index: usize,
    /// In seconds of the day in UTC.
    started: u32,
}

pub(super) struct Progress<'a> {
    steps: &'a [Step],
    times: &'a mut Vec<StepTime>,
    say: Say<'a>,
    bytes_read: usize,
    foreground: Option<Running>,
    background: Vec<Running>,
}

impl<'a> Progress<'a> {
    /// Adds each of `steps` to `times` when it starts.
    pub fn new(steps: &'a [Step], times: &'a mut Vec<StepTime>, say: Say<'a>) -> Self {
        Self { steps, times, say, bytes_read: 0, foreground: None, background: Vec::new() }
    }

    /// `log` is the whole log so far.
    pub fn read(&mut self, log: &[u8]) {
        let lines = log[self.bytes_read..].split_inclusive(|byte| *byte == b'\n');
        for line in lines.filter(|it| it.ends_with(b"\n")) {
            self.bytes_read += line.len();
            let line = String::from_utf8_lossy(line);
            let Some((time, event)) = event(line.trim_end()) else { continue };
            match event.split_once(' ') {
                Some(("running", rest)) => self.running(rest, time),
                Some(("finished", name)) => self.end_background(|it| it == name, time),
                Some(("failed", rest)) => self.failed(rest, time),
                None if event == "success" => self.end_foreground(time),
                _ => {}
            }
        }
    }

    /// How many steps have this name, in the background or in the foreground.
    fn count(&self, name: &str, is_background: bool) -> usize {
        self.steps.iter().filter(|it| *it.name == name && it.background == is_background).count()
    }

    fn running(&mut self, text: &str, time: u32) {
        let background = |suffix| text.strip_suffix(suffix).filter(|it| self.count(it, true) > 0);
        let (started, awaited) = (background(IN_BACKGROUND), background(AWAITED));
        if text == SETUP || self.count(text, false) > 0 {
            self.end_foreground(time);
            (self.say)(&format!("running {text}"));
            self.foreground = Some(self.start(text, false, time));
        } else if let Some(name) = started {
            self.end_foreground(time);
            let has_name = |it: &Running| self.times[it.index].name == name;
            if self.background.iter().filter(|it| has_name(it)).count() >= self.count(name, true) {
                // A reboot has cut the earlier start short, so that one never ends.
                self.background.retain(|it| !has_name(it));
            }
            (self.say)(&format!("running {text}"));
            let running = self.start(name, true, time);
            self.background.push(running);
        } else if let Some(name) = awaited {
            self.end_foreground(time);
            (self.say)(&format!("waiting for {name}"));
        }
    }

    /// `text` is `NAME STATUS`, and may go on with `, line`. The failure of a background step, or
    /// of a parallel step's member, does not end the step in the foreground.
    fn failed(&mut self, text: &str, time: u32) {
        let is_named = |name: &str| {
            let rest = text.strip_prefix(name).and_then(|it| it.strip_prefix(' '));
            rest.and_then(|it| it.split(", line ").next())
                .is_some_and(|it| it.parse::<u8>().is_ok())
        };
        if self.foreground.as_ref().is_some_and(|it| is_named(&self.times[it.index].name)) {
            self.end_foreground(time);
        } else {
            self.end_background(is_named, time);
        }
    }

    fn start(&mut self, name: &str, is_background: bool, time: u32) -> Running {
        self.times.push(StepTime { name: name.to_owned(), is_background, seconds: None });
        Running { index: self.times.len() - 1, started: time }
    }

    fn end_foreground(&mut self, time: u32) {
        if let Some(running) = self.foreground.take() {
            self.end(&running, time);
        }
    }

    /// The log does not tell steps of one name apart, so the earliest is taken to end first.
    fn end_background(&mut self, is_named: impl Fn(&str) -> bool, time: u32) {
        let place = self.background.iter().position(|it| is_named(&self.times[it.index].name));
        if let Some(running) = place.map(|place| self.background.remove(place)) {
            self.end(&running, time);
        }
    }

    fn end(&mut self, running: &Running, time: u32) {
        let seconds = (time + SECONDS_A_DAY - running.started) % SECONDS_A_DAY;
        let step = &mut self.times[running.index];
        step.seconds = Some(seconds);
        (self.say)(&format!("  {} took {seconds} s", step.name));
    }
}

/// Splits a line that the runner wrote into its time, as the second of the day in UTC, and its text.
/// The timestamp is in local time, and a step may change the time zone.
fn event(line: &str) -> Option<(u32, &str)> {
    let minutes = |text: &str| {
        let (hours, minutes) = text.split_once(':')?;
        Some(i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?))
    };
    let (timestamp, text) = line.split_once(' ')?;
    let (clock, offset) = timestamp.get(10..)?.strip_prefix('T')?.split_once(['+', '-'])?;
    let sign = if timestamp.contains('+') { 1 } else { -1 };
    let (clock, seconds) = clock.rsplit_once(':')?;
    let time =
        (minutes(clock)? - sign * minutes(offset)?) * 60 + i32::from(seconds.parse::<u8>().ok()?);
    Some((time.rem_euclid(SECONDS_A_DAY.cast_signed()).cast_unsigned(), text))
}

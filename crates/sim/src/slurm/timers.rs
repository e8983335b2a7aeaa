//! When the main loop and the backfill loop run. A tick is skipped if nothing has changed since the
//! last one of its kind. Time alone moves a plan's windows, so such a tick could start a job, but hardly
//! ever does.

use jobtrace_model::slurm::Settings;

use super::{Second, controller::Starter, seconds};

/// A timer that ticks at `phase`, and every `interval` before and after.
#[derive(Clone, Copy, Debug)]
struct Ticker {
    phase: Second,
    interval: Second,
    /// Whether anything has changed since its last tick, and when that was.
    is_wanted: bool,
    last: Second,
}

impl Ticker {
    fn new(first: Second, interval: Second, phase: f64) -> Self {
        let interval = interval.max(1);
        Self {
            phase: first + (phase * interval as f64) as Second,
            interval,
            is_wanted: false,
            last: Second::MIN,
        }
    }

    /// The last tick up to `now`.
    fn latest(&self, now: Second) -> Second {
        now - (now - self.phase).rem_euclid(self.interval)
    }

    fn next(&self, now: Second) -> Option<Second> {
        self.is_wanted.then(|| self.latest(now) + self.interval)
    }

    fn fires(&mut self, now: Second) -> bool {
        let fires = self.is_wanted && self.last < now && self.latest(now) == now;
        if fires {
            (self.is_wanted, self.last) = (false, now);
        }
        fires
    }
}

#[derive(Debug)]
pub(super) struct Timers {
    now: Second,
    /// Each is `None` if its loop is switched off.
    full_pass: Option<Ticker>,
    backfill: Option<Ticker>,
    /// When the pass that events have asked for is due.
    asked: Option<Second>,
    last_pass: Second,
    delay: Second,
    ends_start_a_pass: bool,
    /// Whether such a pass is due, which does not count for the delay.
    at_once: bool,
}

impl Timers {
    /// `phases` say how far into their intervals after `first` the two timers first tick, from 0 to 1.
    pub fn new(settings: &Settings, first: Second, phases: [f64; 2]) -> Self {
        Self {
            now: Second::MIN,
            full_pass: settings
                .sched_interval
                .map(|interval| Ticker::new(first, seconds(interval), phases[0])),
            backfill: settings
                .backfill_interval()
                .map(|interval| Ticker::new(first, seconds(interval), phases[1])),
            asked: None,
            last_pass: Second::MIN,
            delay: seconds(settings.batch_sched_delay),
            ends_start_a_pass: settings.epilog && !settings.defer,
            at_once: false,
        }
    }

    pub fn reach(&mut self, now: Second) {
        self.now = now;
        // A pass that was asked for while nobody waited has been and gone.
        if let Some(due) = self.asked.take_if(|due| *due < now) {
            self.last_pass = due;
        }
    }

    /// Something has changed that may let a job start at the next tick.
    pub fn changed(&mut self) {
        [&mut self.full_pass, &mut self.backfill]
            .into_iter()
            .flatten()
            .for_each(|ticker| ticker.is_wanted = true);
    }

    /// An event asks for a pass.
    pub fn ask(&mut self) {
        self.changed();
        if let (Some(full), None) = (&self.full_pass, self.asked) {
            let last = self.last_pass.max(full.latest(self.now - 1));
            self.asked =
                Some((last + self.delay).max(self.now).min(full.latest(self.now - 1) + full.interval));
        }
    }

    pub fn ask_after_end(&mut self) {
        self.at_once = self.ends_start_a_pass && self.full_pass.is_some();
        if self.at_once { self.changed() } else { self.ask() }
    }

    /// A job has left the queue, so those behind it have moved up.
    pub fn started(&mut self, by: Starter) {
        let full_pass = self.full_pass.as_mut().filter(|_| by != Starter::Main);
        full_pass.into_iter().chain(&mut self.backfill).for_each(|ticker| ticker.is_wanted = true);
    }

    /// Whether the main loop runs now, and if so whether over the whole queue.
    pub fn main_pass_due(&mut self) -> Option<bool> {
        let full = self.full_pass.as_mut()?.fires(self.now);
        let timed = self.asked.take_if(|due| full || *due == self.now).is_some() || full;
        self.last_pass = if timed { self.now } else { self.last_pass };
        (std::mem::take(&mut self.at_once) || timed).then_some(full)
    }

    /// `whole` says that a full pass would have started no more.
    pub fn main_pass_made(&mut self, whole: bool) {
        self.full_pass.iter_mut().for_each(|ticker| ticker.is_wanted = !whole);
    }

    pub fn backfill_due(&mut self) -> bool {
        self.backfill.as_mut().is_some_and(|ticker| ticker.fires(self.now))
    }

    /// When a loop next runs, unless more happens first.
    pub fn next(&self) -> Option<Second> {
        let ticks = [self.full_pass, self.backfill].into_iter().flatten().filter_map(|it| it.next(self.now));
        ticks.chain(self.asked).min()
    }
}

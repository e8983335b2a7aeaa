//! A progress bar on standard error, shown only on a terminal and only once the work has lasted.

use std::{
    io::{self, IsTerminal},
    sync::{Mutex, PoisonError, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use jobtrace_model::Progress;

const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

pub(super) struct Bar(Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>);

impl Bar {
    pub fn watch(progress: &Progress) -> Self {
        let progress = progress.clone();
        Self(Mutex::new(io::stderr().is_terminal().then(|| {
            let (stop, stopped) = mpsc::channel();
            (stop, thread::spawn(move || draw(&progress, &stopped)))
        })))
    }

    /// Takes the bar off the screen for good.
    pub fn clear(&self) {
        if let Some((stop, thread)) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

fn draw(progress: &Progress, stopped: &mpsc::Receiver<()>) {
    let (mut bar, mut pause) = (None, PATIENCE);
    while stopped.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
        let (stage, done, total) = progress.now();
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        let template =
            if total.is_some() { "{msg} {bar:30} {percent}% {elapsed}" } else { "{msg} {spinner} {elapsed}" };
        bar.set_message(stage);
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.set_length(total.unwrap_or(0));
        bar.set_position(done);
        bar.tick();
        pause = REDRAW;
    }
    bar.iter().for_each(ProgressBar::finish_and_clear);
}

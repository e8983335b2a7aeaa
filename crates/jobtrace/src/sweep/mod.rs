//! Experiments of many replays, kept in a folder so that they can be stopped, shared out and finished.

mod document;
mod done;
mod experiment;
mod figure;
mod findings;
mod journal;
mod manifest;
mod policies;
mod results;
mod settings;
mod traces;
mod worker;

use std::path::{Path, PathBuf};

use done::Done;
pub use experiment::Experiment;
pub use figure::{plot_sweep, summary_file};
pub use findings::{sweep_findings, sweep_report};
use jobtrace_model::{Error, ErrorKind, Notes, Result, Table};
use jobtrace_study::sweep::{Outcome, Runner, Shard};
use manifest::{Input, Manifest};
use serde_json::{Value, json};
pub use worker::SweepWorker;

use crate::Context;

const RUN_AGAIN: &str = "finished runs are kept; once this is mended, the same command does the rest";

/// The options of a sweep.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SweepOptions {
    /// The folder of results. If it holds some of the runs, only the others are done
    #[arg(short, long, value_name = "DIR", required_unless_present = "dry_run")]
    pub output: Option<PathBuf>,
    /// Check the experiment and its inputs, and count the runs
    #[arg(long)]
    pub dry_run: bool,
    /// Do only the I-th of N equal parts, as one task of a job array; then --merge
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Run nothing, but write the tables from the shards in DIR and in any folders named here
    #[arg(long, value_name = "FOLDER", num_args = 0.., conflicts_with_all = ["shard", "dry_run"])]
    pub merge: Option<Vec<PathBuf>>,
}

/// What came of a sweep.
#[derive(Clone, Debug, Default)]
pub struct Swept {
    /// The runs of the experiment, or of the shard.
    pub runs: usize,
    /// Those that were done before.
    pub kept: usize,
    /// Those that were done now.
    pub ran: usize,
    /// Those that failed, now or before.
    pub failed: usize,
    /// Why the first of them did.
    pub first_failure: Option<String>,
    /// What `summary.csv` holds; a shard and a dry run have none.
    pub summary: Option<Table>,
    /// The assumptions behind it.
    pub notes: Notes,
}

impl Swept {
    /// An error if any run failed.
    pub fn check(&self) -> Result<()> {
        let Some(why) = &self.first_failure else { return Ok(()) };
        Err(Error::input(format!("{} of {} runs failed; the first: {why}", self.failed, self.runs))
            .hint("the others are done; the column `error` of runs.csv has every reason"))
    }

    /// The counts.
    pub fn to_json(&self) -> Value {
        json!({"runs": self.runs, "kept": self.kept, "ran": self.ran, "failed": self.failed})
    }
}

/// An experiment and its folder. [`sweep`] does the missing runs here; to do them elsewhere, hand the
/// [`Sweep::parcel`] to each [`SweepWorker`], and [`Sweep::record`] what they give.
pub struct Sweep {
    /// What is run.
    pub experiment: Experiment,
    options: SweepOptions,
    folder: PathBuf,
    manifest: Manifest,
    journal: journal::Writer,
    /// The traces, if opening had to read them.
    runner: Option<Runner>,
    done: Done,
    swept: Swept,
}

impl Sweep {
    /// Opens the folder, or begins it. It is an error if it holds runs of anything else.
    pub fn open(experiment: Experiment, options: &SweepOptions, context: &Context) -> Result<Self> {
        let folder = match &options.output {
            Some(folder) if folder.is_file() => {
                return Err(Error::input("this is a file").in_file(folder.display()).hint("name a folder"));
            }
            Some(folder) if folder == Path::new("-") => {
                return Err(
                    Error::usage("a sweep writes a folder").hint("name one; the summary is printed too")
                );
            }
            None if !options.dry_run => return Err(Error::usage("a sweep needs a folder for its output")),
            folder => folder.clone().unwrap_or_default(),
        };
        context.progress.begin("checking the inputs", None);
        let (before, inputs) = (experiment.stamps()?, Input::all(&experiment)?);
        let manifest_of = |folder: &Path| {
            let manifest = Manifest::read(folder)?;
            manifest
                .iter()
                .try_for_each(|it| it.check(&experiment, &inputs))
                .map_err(|it| it.in_file(folder.display()))?;
            Ok::<_, Error>(manifest)
        };
        let no_sweep = |folder: &Path| {
            Error::input("there is no sweep to merge here")
                .in_file(folder.display())
                .hint("run its shards first")
        };
        let others =
            options.merge.iter().flatten().map(|it| Ok((it, manifest_of(it)?.ok_or_else(|| no_sweep(it))?)));
        let others = others.collect::<Result<Vec<_>>>()?;

        let stored = options.output.as_deref().map(manifest_of).transpose()?.flatten();
        let (is_new, mut runner) = (stored.is_none(), None);
        let mut manifest = match stored.or_else(|| others.first().map(|other| other.1.clone())) {
            Some(manifest) => manifest,
            None if options.merge.is_some() => return Err(no_sweep(&folder)),
            None => {
                let cases = experiment.load(context)?;
                let manifest = Manifest::new(&experiment, inputs.clone(), &cases);
                runner = Some(Runner::new(experiment.design.clone(), cases)?);
                manifest
            }
        };
        if is_new && !options.dry_run {
            let tables = [results::RUNS, results::SUMMARY].map(|name| folder.join(name));
            if let Some(path) =
                tables.iter().find(|path| path.exists() && !matches!(Manifest::read(&folder), Ok(Some(_))))
            {
                return Err(Error::input("a sweep would replace this file, which is not from one")
                    .in_file(path.display())
                    .hint("write to another folder"));
            }
            manifest = manifest.claim(&folder)?;
            manifest.check(&experiment, &inputs).map_err(|error| error.in_file(folder.display()))?;
        }

        let (done, journal) =
            (Done::new(experiment.design.runs()), journal::Writer::new(&folder, options.shard));
        let (options, swept) = (options.clone(), Swept::default());
        let mut sweep = Self { experiment, options, folder, manifest, journal, runner, done, swept };
        sweep.gather(&others)?;
        if sweep.runner.is_none() && sweep.options.merge.is_none() && sweep.missing_from(0).next().is_some() {
            sweep.manifest.check_release().map_err(|error| error.in_file(sweep.folder.display()))?;
            sweep.runner =
                Some(Runner::new(sweep.experiment.design.clone(), sweep.experiment.load(context)?)?);
        }
        if sweep.experiment.stamps()? != before {
            return Err(
                Error::input("an input changed while it was read").hint("sweep a copy that holds still")
            );
        }
        Ok(sweep)
    }

    /// Finds the runs that are done, here and in `others`, whose lines are copied here.
    fn gather(&mut self, others: &[(&PathBuf, Manifest)]) -> Result<()> {
        let (folder, manifest) = (self.folder.clone(), self.manifest.clone());
        let mut damaged = 0;
        if self.options.output.is_some() {
            damaged += journal::read(&folder, &manifest, self.options.shard, |outcome| {
                self.count(&outcome);
                Ok(())
            })?;
        }
        for (other, theirs) in others {
            if theirs.id != manifest.id {
                let problem = "its runs are by another release of jobtrace than the other shards'";
                return Err(Error::input(problem).in_file(other.display()).hint("run that shard again"));
            }
            damaged += journal::read(other, &manifest, None, |outcome| match self.count(&outcome) {
                true => self.journal.append(&journal::to_line(&outcome, &manifest)),
                false => Ok(()),
            })?;
        }
        self.swept.notes.count(
            damaged,
            "line",
            "of the journal did not count: damaged, or from another sweep",
        );
        self.swept.kept = self.done.count;
        self.swept.runs = self.done.count + self.missing_from(0).count();
        Ok(())
    }

    /// Counts a run as done; `false` if it was already, or is another shard's.
    fn count(&mut self, outcome: &Outcome) -> bool {
        let is_new = self.is_own(outcome.run) && self.done.add(outcome.run);
        if let Some(error) = outcome.figures.as_ref().err().filter(|_| is_new) {
            self.swept.failed += 1;
            self.swept.first_failure.get_or_insert_with(|| error.clone());
        }
        is_new
    }

    fn is_own(&self, run: usize) -> bool {
        self.options.shard.is_none_or(|shard| self.experiment.design.is_in(shard, run))
    }

    /// How many runs are still to do.
    pub fn left(&self) -> usize {
        if self.options.dry_run || self.options.merge.is_some() {
            0
        } else {
            self.swept.runs - self.done.count
        }
    }

    /// The numbers of the runs that the folder lacks, from `first` on.
    pub fn missing_from(&self, first: usize) -> impl Iterator<Item = usize> + Clone + Send {
        (first..self.done.runs).filter(|run| !self.done.has(*run) && self.is_own(*run))
    }

    /// Does the missing runs, on all threads.
    pub fn run(&mut self, context: &Context) -> Result<()> {
        let Some(runner) = self.runner.take().filter(|_| !self.options.dry_run) else { return Ok(()) };
        context.progress.begin("replaying", Some(self.left() as u64));
        let before = self.done.clone();
        let (design, shard) = (self.experiment.design.clone(), self.options.shard);
        let missing =
            (0..before.runs).filter(|run| !before.has(*run) && shard.is_none_or(|it| design.is_in(it, *run)));
        let this = std::sync::Mutex::new(self);
        runner.run(missing, |outcome| {
            let mut this = this.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            this.journal.append(&journal::to_line(&outcome, &this.manifest))?;
            this.count(&outcome);
            context.progress.advance(1);
            context.progress.check()
        })
    }

    /// The experiment and its inputs in one piece, for [`SweepWorker::new`].
    pub fn parcel(&self) -> Result<Vec<u8>> {
        worker::pack(&self.experiment, &self.manifest)
    }

    /// Keeps what [`SweepWorker::run`] gave.
    pub fn record(&mut self, lines: &str) -> Result<()> {
        let outcomes: Option<Vec<Outcome>> =
            lines.lines().map(|it| journal::from_line(it, &self.manifest)).collect();
        let outcomes = outcomes.ok_or_else(|| Error::input("a worker gave runs of another sweep"))?;
        self.journal.append(lines)?;
        outcomes.iter().for_each(|outcome| _ = self.count(outcome));
        Ok(())
    }

    /// Writes the tables, unless this is a shard or a dry run.
    pub fn finish(&self, context: &Context) -> Result<Swept> {
        self.journal.sync()?;
        let mut swept = Swept { ran: self.done.count - self.swept.kept, ..self.swept.clone() };
        if self.options.dry_run || self.options.shard.is_some() {
            return Ok(swept);
        }
        if self.done.count < swept.runs {
            return Err(Error::input(format!(
                "{} of {} runs are missing",
                swept.runs - self.done.count,
                swept.runs
            ))
            .in_file(self.folder.display())
            .hint("run the shards again, which repeats nothing; or leave out --merge to do the rest here"));
        }
        context.progress.begin("summing up", None);
        let results = results::write(&self.folder, &self.experiment, &self.manifest, &mut swept.notes);
        let results::Results { summary, failed, first_failure } =
            results.map_err(|error| match error.kind() {
                ErrorKind::Io(_) => error.in_file(self.folder.display()).hint(RUN_AGAIN),
                _ => error,
            })?;
        Ok(Swept { summary: Some(summary), failed, first_failure, ..swept })
    }
}

/// Does the runs of an experiment that its folder lacks, and writes `runs.csv` and `summary.csv` there.
/// A run that fails is recorded and stops no other; see [`Swept::check`].
pub fn sweep(experiment: &Path, options: &SweepOptions, context: &Context) -> Result<Swept> {
    let mut sweep = Sweep::open(Experiment::read(experiment, context)?, options, context)?;
    sweep.run(context)?;
    sweep.finish(context)
}

//! How much machine meets a goal, and what a budget is best spent on.

use jobtrace_analysis::Summary;
use jobtrace_expr::Goal;
use jobtrace_model::{Error, Notes, Result, Table, Trace};
use jobtrace_sim::Policy;
use jobtrace_study::{Contender, Trust};
pub use jobtrace_study::{Plan, Purchase, Vary};
use serde_json::Value;

use crate::{Context, SummaryOptions, what_if::replaying};

/// The options of a plan.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PlanOptions {
    /// What must hold of the summary, such as "wait.p95 <= 1h" or "wait.mean < 10m and utilization.cpus > 70%"
    #[arg(long, value_name = "GOAL", required_unless_present = "budget")]
    pub goal: Option<String>,
    /// What to find the least of: cpus, gpus, nodes or nodes:GROUP; or load, to find the most
    #[arg(long, value_name = "WHAT", required_unless_present = "budget")]
    pub vary: Option<String>,
    /// Find the best nodes to buy for this much, among those with a --price; with a goal, the cheapest that meet it
    #[arg(long, value_name = "AMOUNT")]
    pub budget: Option<f64>,
    /// NAME[:key=value,...]; see `jobtrace list policies` [default: slurm with a slurm.conf, else easy]
    #[arg(short, long, value_name = "POLICY")]
    pub policy: Option<String>,
    /// The replays of each purchase, with small shifts in timing [default: 12, and fewer for large logs]
    #[arg(long, value_name = "N", requires = "budget", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub repeats: Option<u32>,
    /// How statistics are taken.
    #[command(flatten)]
    pub statistics: SummaryOptions,
}

impl PlanOptions {
    /// The columns of a trace that the plan looks at.
    pub fn columns(&self) -> Result<Vec<String>> {
        let mut columns = self.policy.as_deref().unwrap_or("slurm").parse::<Policy>()?.columns();
        columns.extend(Summary::COLUMNS.iter().map(|name| (*name).to_owned()));
        Ok(columns)
    }
}

/// The result of a plan.
#[derive(Clone, Debug)]
pub enum Planned {
    /// The least machine or the most load that meets a goal.
    Goal(Plan),
    /// The ways to spend a budget.
    Budget(Purchase),
}

impl Planned {
    /// The answer, in a few sentences.
    pub fn sentence(&self) -> String {
        match self {
            Self::Goal(plan) => plan.sentence(),
            Self::Budget(purchase) => purchase.sentence(),
        }
    }

    /// A row for each machine or load that was tried.
    pub fn to_table(&self) -> Table {
        match self {
            Self::Goal(plan) => plan.to_table(),
            Self::Budget(purchase) => purchase.to_table(),
        }
    }

    /// What `plan --json` prints.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Goal(plan) => plan.to_json(),
            Self::Budget(purchase) => purchase.to_json(),
        }
    }

    /// How closely the unchanged replay reproduces the log, and what was assumed.
    pub fn basis(&self) -> (Option<&Trust>, &Notes) {
        match self {
            Self::Goal(Plan { trust, notes, .. }) | Self::Budget(Purchase { trust, notes, .. }) => {
                (trust.as_ref(), notes)
            }
        }
    }
}

/// Searches for the machine or load that meets a goal, or for the best purchase.
pub fn plan(trace: &Trace, options: &PlanOptions, context: &Context) -> Result<Planned> {
    let goal = options
        .goal
        .as_deref()
        .map(str::parse::<Goal>)
        .transpose()
        .map_err(|error| error.in_field("--goal"))?;
    let vary = options.vary.as_deref().map(str::parse::<Vary>).transpose()?;
    let policy = options.policy.as_deref().unwrap_or(Contender::default_for(trace));
    let replaying = replaying(policy, &options.statistics, options.repeats, context)?;
    let buy =
        |budget, only| Purchase::run(trace, budget, goal.as_ref(), only, &replaying).map(Planned::Budget);
    match (options.budget, &goal, &vary) {
        (Some(budget), _, None) => buy(budget, None),
        (Some(budget), _, Some(Vary::Nodes(only))) => buy(budget, only.as_deref()),
        (Some(_), ..) => {
            Err(Error::usage("a budget buys nodes").hint("leave out --vary, or pass --vary nodes:GROUP"))
        }
        (None, Some(goal), Some(vary)) => Plan::run(trace, goal, vary, &replaying).map(Planned::Goal),
        _ => Err(Error::usage("a plan needs a goal and something to vary, or a budget")
            .hint("pass --goal and --vary, or --budget")),
    }
}

//! Batsim's profiles, reduced to the time and the work that each asks of one core.

use jobtrace_model::{Error, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;

const DEEPEST: usize = 100;

/// One amount for all cores, or a list of them.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
enum Amounts {
    One(f64),
    Each(Vec<f64>),
}

impl Amounts {
    /// A parallel task ends with its slowest part.
    fn largest(&self) -> f64 {
        match self {
            Self::One(amount) => *amount,
            Self::Each(amounts) => amounts.iter().copied().fold(0.0, f64::max),
        }
    }
}

/// A profile as the file has it.
#[derive(Deserialize)]
pub(super) struct Profile {
    #[serde(rename = "type", default)]
    pub kind: String,
    delay: Option<f64>,
    cpu: Option<Amounts>,
    com: Option<Amounts>,
    generation_strategy: Option<String>,
    #[serde(default)]
    seq: Vec<String>,
    #[serde(alias = "nb")]
    repeat: Option<f64>,
    pub req_time: Option<f64>,
    pub req_ops: Option<f64>,
    pub mem: Option<f64>,
    pub mem_bw: Option<f64>,
}

/// What running a profile takes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    /// Seconds, on any core.
    pub delay: f64,
    /// Operations for each core.
    pub each: f64,
    /// Operations that the cores divide among them.
    pub shared: f64,
    /// Bytes from each core to each other one.
    pub communication: f64,
    /// Whether any of it is a parallel task.
    pub computes: bool,
}

/// The profiles of a workload, by name.
#[derive(Default)]
pub(super) struct Profiles {
    pub stated: FxHashMap<String, Profile>,
}

/// The work of the sequences met so far, so that each is added up once.
pub(super) type Sums<'a> = FxHashMap<&'a str, Option<Work>>;

impl Profiles {
    pub fn get(&self, name: &str) -> Result<&Profile> {
        self.stated.get(name).ok_or_else(|| {
            Error::input(format!("there is no profile {}", Error::quote(name))).hint("add it to `profiles`")
        })
    }

    /// The work of a profile; `None` if only Batsim can tell, as for a replay of MPI calls. Types go by
    /// the names of any version of Batsim.
    pub fn work<'a>(&'a self, name: &'a str, depth: usize, sums: &mut Sums<'a>) -> Result<Option<Work>> {
        let profile = self.get(name)?;
        let refuse = |problem: &str, hint: &str| {
            Err(Error::input(problem).in_field(format!("profile {}", Error::quote(name))).hint(hint))
        };
        let [cpu, com] = [&profile.cpu, &profile.com].map(|amounts| amounts.as_ref().map(Amounts::largest));
        let numbers = [cpu, com, profile.delay, profile.repeat, profile.req_ops, profile.mem, profile.mem_bw];
        if numbers.into_iter().flatten().any(|number| number < 0.0) {
            return refuse("it has a negative amount", "write 0 or more");
        }
        let spread = profile.generation_strategy.as_deref() == Some("DefinedAmountsSpreadUniformly");
        let task = |spread: bool| {
            // HDeepRM works the operations out itself where a profile gives only a time.
            let cpu = cpu.or(profile.req_time.is_none().then_some(0.0))?;
            let (each, shared) = if spread { (0.0, cpu) } else { (cpu, 0.0) };
            Some(Work { each, shared, communication: com.unwrap_or(0.0), computes: true, delay: 0.0 })
        };
        Ok(match profile.kind.trim().to_ascii_lowercase().as_str() {
            "" => return refuse("it has no `type`", "give one, such as delay or parallel_homogeneous"),
            "delay" | "delayprofile" => match profile.delay {
                Some(delay) => Some(Work { delay, ..Work::default() }),
                None => return refuse("it has no `delay`", "give its seconds"),
            },
            "parallel" | "msg_par" | "ptask" | "paralleltaskprofile" => task(false),
            "parallel_homogeneous"
            | "msg_par_hg"
            | "ptask_homogeneous"
            | "paralleltaskhomogeneousprofile" => task(spread),
            "parallel_homogeneous_total" | "msg_par_hg_tot" => task(true),
            "composed" | "sequential_composition" | "sequentialcompositionprofile" => {
                if let Some(sum) = sums.get(name) {
                    return Ok(*sum);
                } else if depth == DEEPEST {
                    let problem = format!("it holds itself, or sequences nested over {DEEPEST} deep");
                    return refuse(&problem, "check its `seq`");
                }
                let times = profile.repeat.unwrap_or(1.0);
                let mut sum = Some(Work::default());
                for part in &profile.seq {
                    sum = sum.zip(self.work(part, depth + 1, sums)?).map(|(sum, part)| Work {
                        delay: sum.delay + times * part.delay,
                        each: sum.each + times * part.each,
                        shared: sum.shared + times * part.shared,
                        communication: sum.communication + times * part.communication,
                        computes: sum.computes || part.computes,
                    });
                }
                sums.insert(name, sum);
                sum
            }
            _ => None,
        })
    }
}

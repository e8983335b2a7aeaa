//! Each user's last two run times (Tsafrir, Etsion and Feitelson, 2007).

use jobtrace_model::{Duration, job};

use crate::{JobId, Workload};

pub(super) struct Recent {
    users: Vec<u32>,
    /// For each user, the jobs that ended last, the latest first.
    last: Vec<[Option<Duration>; 2]>,
    sum: i128,
    count: i128,
}

impl Recent {
    pub fn new(workload: &Workload) -> Self {
        let (users, count) = workload.codes(job::USER.name);
        Self { users, last: vec![[None; 2]; count], sum: 0, count: 0 }
    }

    #[inline]
    pub fn ended(&mut self, job: JobId, runtime: Duration) {
        let last = &mut self.last[self.users[job.at()] as usize];
        *last = [Some(runtime), last[0]];
        (self.sum, self.count) = (self.sum + i128::from(runtime.0), self.count + 1);
    }

    /// Their mean, if the job's user has had two.
    #[inline]
    pub fn last_two(&self, job: JobId) -> Option<Duration> {
        let [latest, before] = self.last[self.users[job.at()] as usize];
        Some(Duration((latest? + before?).0 / 2))
    }

    /// That, else the user's one job, else the mean of everyone's.
    #[inline]
    pub fn guess(&self, job: JobId) -> Option<Duration> {
        let everyone = || Some(Duration(self.sum.checked_div(self.count)? as i64));
        self.last_two(job).or(self.last[self.users[job.at()] as usize][0]).or_else(everyone)
    }
}

//! Decayed usage, and the fair share factors that follow from it.

use jobtrace_model::slurm::Settings;

use super::{Second, accounts::Accounts, seconds};

#[derive(Clone, Debug, Default)]
struct Member {
    /// The nearest account above it that has shares of its own.
    parent: usize,
    children: Vec<usize>,
    is_user: bool,
    /// Its part of its siblings' shares; `None` if it goes by its parent's.
    share: Option<f64>,
    /// Billing-seconds, decayed to the last update.
    usage: f64,
    /// What its running jobs are billed as, and how many they are.
    rate: f64,
    jobs: u32,
    /// What the next update adds, besides a whole period at `rate`.
    accrued: f64,
    level: f64,
}

pub(super) struct FairShare {
    members: Vec<Member>,
    factors: Vec<f64>,
    users: usize,
    /// In seconds; infinite if usage does not decay.
    half_life: f64,
    /// What usage is multiplied by in one period, and what a whole period of a run counts as.
    decay: f64,
    each_period: f64,
    /// Slurm charges for the time from the last update to a job's end only where it enforces limits.
    charges_ends: bool,
    period: Second,
    updated: Second,
    /// The classic formula's dampening; `None` for Fair Tree.
    classic: Option<f64>,
}

impl FairShare {
    pub fn new(
        accounts: &Accounts,
        settings: &Settings,
        charges_ends: bool,
        period: Second,
        updated: Second,
    ) -> Self {
        let mut members = vec![Member::default(); accounts.all.len()];
        for (at, association) in accounts.all.iter().enumerate().skip(1) {
            let above = accounts.line(at).skip(1).find(|(_, it)| it.share.is_some());
            let (parent, is_user) = (above.map_or(0, |(at, _)| at), association.user.is_some());
            (members[at].parent, members[at].is_user) = (parent, is_user);
            members[parent].children.extend((is_user || association.share.is_some()).then_some(at));
        }
        for parent in 0..members.len() {
            let children = members[parent].children.clone();
            let all: f64 =
                children.iter().filter_map(|child| accounts.all[*child].share).map(f64::from).sum();
            for child in children {
                members[child].share = accounts.all[child].share.map(|share| f64::from(share) / all.max(1.0));
            }
        }
        let half_life =
            Some(seconds(settings.half_life) as f64).filter(|it| *it > 0.0).unwrap_or(f64::INFINITY);
        let decay = libm::exp2(-period as f64 / half_life);
        let mut shares = Self {
            factors: vec![0.0; members.len()],
            users: members.iter().filter(|member| member.is_user).count(),
            members,
            half_life,
            decay,
            each_period: period as f64 * decay,
            charges_ends,
            period,
            updated,
            classic: settings.has_flag("NO_FAIR_TREE").then_some(settings.dampening.into()),
        };
        shares.rank();
        shares
    }

    /// A user's factor as of the last [`FairShare::rank`], from 0 to 1.
    #[inline]
    pub fn factor(&self, association: usize) -> f64 {
        self.factors[association]
    }

    /// What `length` seconds of one run count as. As in Slurm, all of them decay for all that time.
    fn decayed(&self, length: Second) -> f64 {
        length as f64 * libm::exp2(-length as f64 / self.half_life)
    }

    /// How much less than a whole period counts at the next update of a run that began at `start`.
    fn shortfall(&self, start: Second) -> f64 {
        match start - self.updated {
            ..=0 => 0.0,
            late => self.each_period - self.decayed((self.period - late).max(0)),
        }
    }

    /// A job that is billed as `billing` starts.
    pub fn start(&mut self, association: usize, billing: f64, now: Second) {
        let shortfall = self.shortfall(now);
        let member = &mut self.members[association];
        member.accrued -= billing * shortfall;
        (member.jobs, member.rate) = (member.jobs + 1, member.rate + billing);
    }

    /// The run that began at `start` ends.
    pub fn end(&mut self, association: usize, billing: f64, start: Second, now: Second) {
        let last = if self.charges_ends { self.decayed(now - start.max(self.updated)) } else { 0.0 };
        let change = self.shortfall(start) + last * self.decay;
        let member = &mut self.members[association];
        member.accrued += billing * change;
        member.jobs -= 1;
        member.rate = if member.jobs == 0 { 0.0 } else { member.rate - billing };
    }

    /// Makes the updates up to `time`, a whole number of periods on. Each lets the usage decay, and
    /// adds that of the jobs which are then running.
    pub fn update(&mut self, time: Second) {
        if time == self.updated {
            return;
        }
        let periods = ((time - self.updated) / self.period) as f64;
        let later = libm::pow(self.decay, periods - 1.0);
        let sum = if self.decay < 1.0 { (1.0 - later * self.decay) / (1.0 - self.decay) } else { periods };
        for member in self.members.iter_mut().filter(|member| member.is_user) {
            let running = member.rate * self.each_period * sum;
            let usage = (member.usage * self.decay + member.accrued) * later + running;
            // What is left of a run that was never charged is rounding, and must not break a tie.
            (member.usage, member.accrued) = (if usage < 1e-6 { 0.0 } else { usage }, 0.0);
        }
        self.updated = time;
    }

    pub fn forget(&mut self) {
        self.members.iter_mut().for_each(|member| member.usage = 0.0);
    }

    /// Works out the factors from the usage.
    pub fn rank(&mut self) {
        self.members.iter_mut().filter(|member| !member.is_user).for_each(|member| member.usage = 0.0);
        for at in (1..self.members.len()).rev() {
            let Member { parent, usage, .. } = self.members[at];
            self.members[parent].usage += usage;
        }
        match self.classic {
            Some(dampening) => self.rank_classic(dampening),
            None => self.rank_tree(),
        }
    }

    fn rank_tree(&mut self) {
        for at in 1..self.members.len() {
            let Member { parent, share, usage, .. } = self.members[at];
            self.members[at].level = match share {
                Some(0.0) => 0.0,
                Some(share) if usage > 0.0 => share / (usage / self.members[parent].usage),
                _ => f64::INFINITY,
            };
        }
        let (mut rank, mut left) = (self.users, self.users);
        // Each entry is siblings still to be visited, the worst first, and the level of the last visited.
        let mut stack = vec![(self.siblings(&[0]), None)];
        let mut parent_tied = false;
        while let Some((siblings, last)) = stack.last_mut() {
            let Some(at) = siblings.pop() else {
                stack.pop();
                parent_tied = false;
                continue;
            };
            let Member { level, is_user, .. } = self.members[at];
            let tied = last.replace(level).map_or(parent_tied, |last| last == level);
            if is_user {
                rank = if tied { rank } else { left };
                self.factors[at] = rank as f64 / self.users as f64;
                left -= 1;
            } else {
                let mut pooled = vec![at];
                while let Some(next) = siblings.pop_if(|next| self.members[*next].level == level) {
                    pooled.push(next);
                }
                parent_tied = tied;
                stack.push((self.siblings(&pooled), None));
            }
        }
    }

    /// The children of `accounts`, with the best served first; of two that tie, a user comes last.
    fn siblings(&mut self, accounts: &[usize]) -> Vec<usize> {
        let mut all: Vec<usize> =
            accounts.iter().flat_map(|at| &self.members[*at].children).copied().collect();
        let key = |at: &usize| (self.members[*at].level.to_bits(), self.members[*at].is_user);
        all.sort_by_key(key);
        if let [account] = accounts {
            // The order changes little, so keeping it makes the next sort quick.
            self.members[*account].children.clone_from(&all);
        }
        all
    }

    /// 2^(-effective usage / share), where both are parts of the whole cluster's.
    fn rank_classic(&mut self, dampening: f64) {
        let mut parts = vec![(1.0, 1.0); self.members.len()];
        for (at, member) in self.members.iter().enumerate().skip(1) {
            let (above_share, above_usage) = parts[member.parent];
            let actual = if member.usage > 0.0 { member.usage / self.members[0].usage } else { 0.0 };
            parts[at] = match member.share {
                None => parts[member.parent],
                Some(share) if member.parent == 0 => (share, actual),
                Some(share) => (above_share * share, actual + (above_usage - actual) * share),
            };
            let (share, usage) = parts[at];
            self.factors[at] = if share > 0.0 { libm::exp2(-usage / share / dampening) } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use jobtrace_model::slurm::{Association, Record};

    use super::*;

    /// Each is `account user parent shares usage`, with `-` for none. Gives the users' factors.
    fn factors(flags: &str, rows: &[&str]) -> Vec<f64> {
        let cells: Vec<Vec<&str>> = rows.iter().map(|row| row.split(' ').collect()).collect();
        let read = |cells: &Vec<&str>| {
            let mut association = Association::default();
            let stated =
                ["Account", "User", "ParentName", "Share"].into_iter().zip(cells).filter(|it| *it.1 != "-");
            stated.for_each(|(key, cell)| association.assign(key, cell).unwrap());
            association
        };
        let (mut accounts, mut settings) =
            (Accounts::new(&cells.iter().map(read).collect::<Vec<_>>()), Settings::default());
        settings.assign("PriorityFlags", flags).unwrap();
        let users = cells.iter().filter(|cells| cells[1] != "-");
        let users: Vec<_> =
            users.map(|it| (accounts.user(it[0], it[1], ""), it[4].parse().unwrap())).collect();
        let mut shares = FairShare::new(&accounts, &settings, true, 60, 0);
        users.iter().for_each(|(user, usage)| shares.start(*user, *usage, 0));
        shares.update(60);
        shares.rank();
        users.iter().map(|(user, _)| shares.factor(*user)).collect()
    }

    #[test]
    fn every_user_of_a_less_served_account_ranks_higher() {
        let rows = ["a - - 3", "a x - 1 90", "a y - 1 10", "b - - 1", "b z - 1 50"];
        assert_eq!(factors("", &rows), [0.5, 0.75, 0.25]);
    }

    #[test]
    fn tied_users_share_a_rank_and_tied_accounts_pool_their_users() {
        let rows = ["a - - 1", "a w - 1 30", "a x - 1 10", "b - - 1", "b y - 1 20", "b z - 1 20"];
        assert_eq!(factors("", &rows), [0.2, 0.8, 0.6, 0.6]);
    }

    #[test]
    fn an_account_with_its_parents_share_passes_its_users_up() {
        let rows = ["b - a parent", "a - - 1", "b x - 1 10", "b y - 1 30", "a z - 1 20"];
        assert_eq!(factors("", &rows), [0.75, 0.25, 0.5]);
    }

    #[test]
    fn the_classic_factor_halves_when_usage_equals_the_share() {
        let rows = ["root root - 0 0", "a - - 1", "a x - 1 75", "a y - 1 0", "b - - 1", "b z - 1 25"];
        // x has a quarter of the shares and 0.75 of the usage, y an effective 0.375, and z a half and 0.25.
        let found = factors("NO_FAIR_TREE", &rows);
        let expected = [0.0, 0.125, 0.5_f64.powf(1.5), 0.5_f64.sqrt()];
        assert!(found.iter().zip(expected).all(|(found, it)| (found - it).abs() < 1e-12), "{found:?}");
    }

    /// The usage at 600 of four CPUs from `start` to `end`, with updates each minute up to then and at `steps`.
    fn usage(charges_ends: bool, (start, end): (Second, Second), steps: &[Second]) -> f64 {
        let settings = Settings { half_life: jobtrace_model::Duration::seconds(600), ..Settings::default() };
        let mut shares = FairShare::new(&Accounts::new(&[]), &settings, charges_ends, 60, 0);
        shares.start(1, 4.0, start);
        shares.update(end - end % 60);
        shares.end(1, 4.0, start, end);
        steps.iter().chain(&[600]).for_each(|time| shares.update(*time));
        shares.members[1].usage
    }

    #[test]
    fn usage_decays_alike_however_the_time_is_stepped() {
        // Each stretch decays for its own length, and then from the update at which it stands.
        let stretch = |length: f64, from: f64| 4.0 * length * 0.5_f64.powf((length + 600.0 - from) / 600.0);
        let expected = stretch(50.0, 60.0) + stretch(60.0, 120.0) + stretch(10.0, 120.0);
        for steps in [&[][..], &[180, 240, 540]] {
            assert!((usage(true, (10, 130), steps) - expected).abs() < 1e-9);
            assert!((usage(false, (10, 130), steps) - (expected - stretch(10.0, 120.0))).abs() < 1e-9);
        }
    }

    #[test]
    fn a_job_between_two_updates_is_free_unless_limits_are_enforced() {
        assert_eq!(usage(false, (10, 40), &[]), 0.0);
        assert!(usage(true, (10, 40), &[]) > 57.0);
    }
}

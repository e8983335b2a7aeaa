//! The tree of accounts and users.

use jobtrace_model::slurm::Association;
use rustc_hash::FxHashMap;

/// Associations, each after its parent. The first is the account `root`.
pub(super) struct Accounts {
    pub all: Vec<Association>,
    pub parents: Vec<Option<usize>>,
    places: FxHashMap<(String, Option<String>, Option<String>), usize>,
    /// How many users' associations were not listed, and were given one share.
    pub invented: usize,
}

impl Accounts {
    pub fn new(listed: &[Association]) -> Self {
        let mut tree =
            Self { all: Vec::new(), parents: Vec::new(), places: FxHashMap::default(), invented: 0 };
        let accounts: FxHashMap<&str, &Association> =
            listed.iter().filter(|it| it.user.is_none()).map(|it| (it.account.as_str(), it)).collect();
        let root = Association { account: "root".to_owned(), ..Association::default() };
        tree.add(accounts.get("root").map_or(root, |it| (*it).clone()), None);
        for association in listed {
            // The accounts above it that are still to be added, the lowest first.
            let (mut chain, mut name) = (Vec::<&Association>::new(), association.account.as_str());
            while let Some(account) =
                accounts.get(name).filter(|it| !chain.contains(it) && tree.find(name).is_none())
            {
                chain.push(account);
                name = account.parent.as_deref().unwrap_or("root");
            }
            let mut parent = if chain.iter().any(|it| it.account == name) { 0 } else { tree.account(name) };
            for account in chain.into_iter().rev() {
                parent = tree.add(account.clone(), Some(parent));
            }
            if association.user.is_some() {
                tree.add(association.clone(), Some(parent));
            }
        }
        // Slurm always has this one, and it counts in Fair Tree's ranks.
        tree.user("root", "root", "");
        Self { invented: 0, ..tree }
    }

    fn add(&mut self, association: Association, parent: Option<usize>) -> usize {
        let key = (association.account.clone(), association.user.clone(), association.partition.clone());
        self.places.insert(key, self.all.len());
        self.all.push(association);
        self.parents.push(parent);
        self.all.len() - 1
    }

    fn find(&self, account: &str) -> Option<usize> {
        self.places.get(&(account.to_owned(), None, None)).copied()
    }

    fn account(&mut self, name: &str) -> usize {
        let new = || Association { account: name.to_owned(), ..Association::default() };
        self.find(name).unwrap_or_else(|| self.add(new(), Some(0)))
    }

    /// The association of a user's job. With no `account`, it is the user's first.
    pub fn user(&mut self, account: &str, user: &str, partition: &str) -> usize {
        let first =
            || self.all.iter().find(|it| it.user.as_deref() == Some(user)).map_or("root", |it| &it.account);
        let (account, user) =
            (if account.is_empty() { first() } else { account }.to_owned(), Some(user.to_owned()));
        let find = |partition| self.places.get(&(account.clone(), user.clone(), partition)).copied();
        find(Some(partition.to_owned())).or_else(|| find(None)).unwrap_or_else(|| {
            self.invented += 1;
            let parent = self.account(&account);
            self.add(Association { account, user, ..Association::default() }, Some(parent))
        })
    }

    /// An association and the accounts above it.
    pub fn line(&self, at: usize) -> impl Iterator<Item = (usize, &Association)> + Clone {
        std::iter::successors(Some(at), |at| self.parents[*at]).map(|at| (at, &self.all[at]))
    }

    /// A value that an association has from the nearest of its line to state one.
    pub fn inherited<'a, T>(&'a self, at: usize, value: impl Fn(&'a Association) -> Option<T>) -> Option<T> {
        self.line(at).find_map(|(_, association)| value(association))
    }
}

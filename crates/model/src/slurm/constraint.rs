//! Slurm's expressions over the features of nodes, such as `(skylake|cascade)&ib`.

use crate::Platform;

impl Platform {
    /// For each group, whether its nodes meet `constraint`. Where no node states a feature, all do.
    pub fn meeting(&self, constraint: Option<&str>) -> Vec<bool> {
        let constraint = constraint.filter(|_| self.groups.iter().any(|group| !group.features.is_empty()));
        self.groups.iter().map(|group| constraint.is_none_or(|it| meets(&group.features, it))).collect()
    }
}

/// As in Slurm, `&` and `|` bind alike, from the left. In `[a*2&b*1]`, which asks for so many nodes
/// of each kind, a node of either kind will do.
fn meets(features: &[String], constraint: &str) -> bool {
    let counted = constraint.contains('*');
    let (mut outer, mut value, mut all) = (Vec::new(), true, true);
    let join = |value: bool, all: bool, next: bool| if all { value && next } else { value || next };
    for token in constraint.split_inclusive(['&', ',', '|', '(', ')', '[', ']']) {
        let word = token.trim_end_matches(['&', ',', '|', '(', ')', '[', ']']);
        let name = word.split('*').next().unwrap_or_default().trim();
        if !name.is_empty() {
            value = join(value, all, features.iter().any(|feature| feature == name));
        }
        match &token[word.len()..] {
            "(" | "[" => {
                outer.push((value, all));
                (value, all) = (true, true);
            }
            ")" | "]" => value = outer.pop().map_or(value, |(before, all)| join(before, all, value)),
            operator => all = operator != "|" && !(counted && outer.len() < 2),
        }
    }
    value
}

#[cfg(test)]
mod tests {
    #[test]
    fn operators_bind_from_the_left() {
        let meets = |constraint| super::meets(&["ib".to_owned(), "sky".to_owned()], constraint);
        assert_eq!(
            ["sky&ib", "(zen|sky)&ib", "[zen|sky]", "[zen*2&sky*1]", "ib|(zen&big)"].map(meets),
            [true; 5]
        );
        assert_eq!(["sky,big", "sky|zen&big", "zen", "ib&(zen|big)"].map(meets), [false; 4]);
    }
}

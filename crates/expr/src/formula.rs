//! Arithmetic over numbered variables.

use jobtrace_model::{Error, Result};

use crate::syntax::Tree;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

/// `value`, unless one of the two is unknown.
fn if_known(left: f64, right: f64, value: f64) -> f64 {
    if left.is_nan() || right.is_nan() { f64::NAN } else { value }
}

const UNARY: [(&str, Unary); 11] = [
    ("not", |x| if_known(x, x, truth(x == 0.0))),
    ("known", |x| truth(!x.is_nan())),
    ("abs", f64::abs),
    ("sqrt", libm::sqrt),
    ("exp", libm::exp),
    ("log", libm::log),
    ("log2", libm::log2),
    ("log10", libm::log10),
    ("floor", libm::floor),
    ("ceil", libm::ceil),
    ("round", libm::round),
];

const BINARY: [(&str, Binary); 13] = [
    ("==", |x, y| if_known(x, y, truth(x == y))),
    ("!=", |x, y| if_known(x, y, truth(x != y))),
    ("<", |x, y| if_known(x, y, truth(x < y))),
    ("<=", |x, y| if_known(x, y, truth(x <= y))),
    (">", |x, y| if_known(x, y, truth(x > y))),
    (">=", |x, y| if_known(x, y, truth(x >= y))),
    ("and", |x, y| if x == 0.0 || y == 0.0 { 0.0 } else { if_known(x, y, 1.0) }),
    ("or", |x, y| if x.abs() > 0.0 || y.abs() > 0.0 { 1.0 } else { if_known(x, y, 0.0) }),
    ("^", libm::pow),
    ("pow", libm::pow),
    ("mod", libm::fmod),
    ("min", |x, y| if_known(x, y, x.min(y))),
    ("max", |x, y| if_known(x, y, x.max(y))),
];

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Number(f64),
    Slot(usize),
    Operation(Box<Operation>),
}

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Add(Node, Node),
    Subtract(Node, Node),
    Multiply(Node, Node),
    Divide(Node, Node),
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    If([Node; 3]),
    /// A value, and the numbers that it may be, which ascend.
    Among(Node, Vec<f64>),
}

impl Node {
    /// Compiles `tree`. `leaf` takes over any part of it by giving a node, and must do so for names.
    pub fn of(tree: &Tree, leaf: &mut dyn FnMut(&Tree) -> Result<Option<Self>>) -> Result<Self> {
        match (leaf(tree)?, tree) {
            (Some(node), _) => Ok(node),
            (None, Tree::Number(number)) => Ok(Self::Number(*number)),
            (None, Tree::Text(text) | Tree::Name(text)) => {
                Err(Error::usage(format!("the text {} stands where a number should", Error::quote(text))))
            }
            (None, Tree::Call(name, arguments)) => {
                let nodes = arguments.iter().map(|tree| Self::of(tree, leaf)).collect::<Result<Vec<_>>>()?;
                let fixed = nodes.iter().all(|node| matches!(node, Self::Number(_)));
                let operation = Operation::of(name, nodes)?;
                Ok(if fixed {
                    Self::Number(operation.value(&[]))
                } else {
                    Self::Operation(Box::new(operation))
                })
            }
        }
    }

    #[inline(always)]
    pub fn value(&self, slots: &[f64]) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Slot(slot) => slots[*slot],
            Self::Operation(operation) => operation.value(slots),
        }
    }
}

impl Operation {
    fn of(name: &str, mut nodes: Vec<Node>) -> Result<Self> {
        fn exactly<const N: usize>(name: &str, nodes: Vec<Node>) -> Result<[Node; N]> {
            nodes.try_into().map_err(|_| {
                Error::usage(format!("`{name}` takes {N} value{}", if N == 1 { "" } else { "s" }))
            })
        }
        let pair =
            |make: fn(Node, Node) -> Self, nodes| exactly(name, nodes).map(|[left, right]| make(left, right));
        match (name, &nodes[..]) {
            ("+", _) => pair(Self::Add, nodes),
            ("-", _) => pair(Self::Subtract, nodes),
            ("*", _) => pair(Self::Multiply, nodes),
            ("/", _) => pair(Self::Divide, nodes),
            ("^", [_, Node::Number(2.0)]) => Ok(Self::Unary(|x| x * x, nodes.swap_remove(0))),
            ("^", [_, Node::Number(3.0)]) => Ok(Self::Unary(|x| x * x * x, nodes.swap_remove(0))),
            ("if", _) => exactly(name, nodes).map(Self::If),
            ("like", _) => {
                Err(Error::usage("`like` needs a column of text and a pattern, such as name like \"train*\""))
            }
            ("in", [_, choices @ ..]) => {
                let number = |node: &Node| if let Node::Number(number) = node { Some(*number) } else { None };
                let numbers = choices.iter().map(number).collect::<Option<Vec<_>>>();
                let mut numbers = numbers.ok_or_else(|| Error::usage("`in` takes a list of plain values"))?;
                numbers.sort_by(f64::total_cmp);
                Ok(Self::Among(nodes.swap_remove(0), numbers))
            }
            _ => match (UNARY.iter().find(|it| it.0 == name), BINARY.iter().find(|it| it.0 == name)) {
                (Some((_, function)), _) => exactly(name, nodes).map(|[node]| Self::Unary(*function, node)),
                (_, Some((_, function))) => {
                    exactly(name, nodes).map(|[left, right]| Self::Binary(*function, left, right))
                }
                _ => {
                    let known = UNARY[1..].iter().map(|it| it.0).chain(BINARY[9..].iter().map(|it| it.0));
                    Err(Error::unknown("function", name, known.chain(["if"])))
                }
            },
        }
    }

    fn value(&self, slots: &[f64]) -> f64 {
        match self {
            Self::Add(left, right) => left.value(slots) + right.value(slots),
            Self::Subtract(left, right) => left.value(slots) - right.value(slots),
            Self::Multiply(left, right) => left.value(slots) * right.value(slots),
            Self::Divide(left, right) => left.value(slots) / right.value(slots),
            Self::Unary(function, node) => function(node.value(slots)),
            Self::Binary(function, left, right) => function(left.value(slots), right.value(slots)),
            Self::If([condition, yes, no]) => match condition.value(slots) {
                0.0 => no.value(slots),
                holds => if_known(holds, holds, yes.value(slots)),
            },
            Self::Among(node, numbers) => {
                let value = node.value(slots);
                if_known(
                    value,
                    value,
                    truth(numbers.get(numbers.partition_point(|it| *it < value)) == Some(&value)),
                )
            }
        }
    }
}

/// A formula whose variables are numbered in the order in which they first appear.
///
/// ```
/// let formula: jobtrace_expr::Formula = "wait / max(estimate, 1m) * cpus".parse().unwrap();
/// assert_eq!(formula.names(), ["wait", "estimate", "cpus"]);
/// assert_eq!(formula.value(&[120.0, 30.0, 4.0]), 8.0);
/// ```
#[derive(Clone, Debug)]
pub struct Formula {
    root: Node,
    names: Vec<String>,
}

impl Formula {
    /// Parses a formula whose variables are numbered by their places in `variables`, and may be no others.
    pub fn over(text: &str, variables: &[impl AsRef<str>]) -> Result<Self> {
        Self::of(&Tree::parse(text)?, variables)
    }

    pub(crate) fn of(tree: &Tree, variables: &[impl AsRef<str>]) -> Result<Self> {
        let root = Node::of(tree, &mut |tree| match tree {
            Tree::Name(name) => match variables.iter().position(|known| known.as_ref() == name) {
                Some(slot) => Ok(Some(Node::Slot(slot))),
                None => Err(Error::unknown("variable", name, variables)),
            },
            _ => Ok(None),
        })?;
        Ok(Self { root, names: tree.names() })
    }

    /// The variables that it uses, in the order in which they first appear.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Its value, given that of each variable by number.
    ///
    /// # Panics
    /// If there are too few.
    #[inline]
    pub fn value(&self, variables: &[f64]) -> f64 {
        self.root.value(variables)
    }
}

impl std::str::FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tree = Tree::parse(text)?;
        Self::of(&tree, &tree.names())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> f64 {
        Formula::over(text, &["two", "unknown"]).unwrap().value(&[2.0, f64::NAN])
    }

    #[test]
    fn operators_bind_as_in_mathematics() {
        for (text, expected) in [
            ("1 + two * 3 - 4 / two", 5.0),
            ("-two ^ 2", -4.0),
            ("two ** 3 ** two", 512.0),
            ("two ^ -1 - 1 - 1", -1.5),
            ("not two == 3 and two = 2 or false", 1.0),
            ("3 > two > 1", 1.0),
            ("if(two not in (1, 3), log10(1e+3), 0)", 3.0),
            ("1h30m + 50% + 2GiB + 2M", 7450.5),
        ] {
            assert_eq!(value(text), expected, "{text}");
        }
    }

    #[test]
    fn the_unknown_spreads_unless_the_answer_is_settled() {
        for text in ["unknown > 1", "not unknown > 1", "max(unknown, 1)", "unknown > 1 and true"] {
            assert!(value(text).is_nan(), "{text}");
        }
        assert_eq!(
            [value("unknown > 1 and false"), value("unknown > 1 or true"), value("known(unknown)")],
            [0.0, 1.0, 0.0]
        );
    }

    #[test]
    fn a_faulty_formula_says_what_is_wrong() {
        let (deep, long) = ("(".repeat(10_000), "1+".repeat(10_000));
        for (text, problem) in [
            ("two +", "expected a value, and found the end"),
            ("two two", "expected an operator"),
            ("three", "unknown variable `three`"),
            ("min(two)", "takes 2 values"),
            ("3moons", "is not a number"),
            (&deep, "nested over"),
            (&long, "operators"),
        ] {
            let error = Formula::over(text, &["two"]).unwrap_err();
            assert!(error.problem().contains(problem), "{error}");
        }
    }
}

//! Tokens to a tree.

use std::{iter::Peekable, vec};

use jobtrace_model::{Error, Result};

use crate::tokens::{self, Token};

/// These bound the depth of the tree, and so of the stack.
const MOST_NESTING: usize = 50;
const MOST_OPERATORS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Number(f64),
    Text(String),
    Name(String),
    /// An operator or a function, with its arguments. `in` has the value, then the choices.
    Call(String, Vec<Tree>),
}

pub(crate) const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

impl Tree {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser =
            Parser { tokens: tokens::split(text)?.into_iter().peekable(), nesting: 0, operators: 0 };
        let tree = parser.expression(0)?;
        parser.tokens.next().map_or(Ok(tree), |token| Err(unexpected(Some(token), "an operator")))
    }

    /// Parses what must be true or false.
    pub fn parse_condition(text: &str, example: &str) -> Result<Self> {
        match Self::parse(text)? {
            Self::Call(sign, _) if ["+", "-", "*", "/", "^"].contains(&sign.as_str()) => {}
            Self::Text(_) => {}
            tree => return Ok(tree),
        }
        Err(Error::usage(format!("this is a value, not a condition such as `{example}`")))
    }

    /// Each name once, in order.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut trees = vec![self];
        while let Some(tree) = trees.pop() {
            match tree {
                Self::Name(name) if !names.contains(name) => names.push(name.clone()),
                Self::Call(_, arguments) => trees.extend(arguments.iter().rev()),
                _ => {}
            }
        }
        names
    }
}

fn unexpected(token: Option<Token>, expected: &str) -> Error {
    let found = match token {
        None => "the end".to_owned(),
        Some(Token::Number(number)) => format!("the number {number}"),
        Some(Token::Text(text)) => Error::quote(text),
        Some(Token::Name(name)) => format!("`{name}`"),
        Some(Token::Sign(sign)) => format!("`{sign}`"),
    };
    Error::usage(format!("expected {expected}, and found {found}"))
}

/// How tightly an operator holds what is on its left.
fn strength(sign: &str) -> Option<u8> {
    Some(match sign {
        "or" => 1,
        "and" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "like" | "not" => 4,
        "+" | "-" => 5,
        "*" | "/" => 6,
        "^" => 8,
        _ => return None,
    })
}

fn call<const N: usize>(sign: &str, arguments: [Tree; N]) -> Tree {
    Tree::Call(sign.to_owned(), arguments.into())
}

struct Parser {
    tokens: Peekable<vec::IntoIter<Token>>,
    nesting: usize,
    operators: usize,
}

impl Parser {
    fn takes(&mut self, sign: &'static str) -> bool {
        self.tokens.next_if_eq(&Token::Sign(sign)).is_some()
    }

    fn expect(&mut self, sign: &'static str) -> Result<()> {
        if self.takes(sign) { Ok(()) } else { Err(unexpected(self.tokens.next(), &format!("`{sign}`"))) }
    }

    /// An expression of the operators that hold tighter than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Tree> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(Error::usage(format!("it is nested over {MOST_NESTING} deep")));
        }
        let (mut tree, mut compared) = (self.operand()?, None::<Tree>);
        while let Some(&Token::Sign(sign)) = self.tokens.peek()
            && let Some(strength) = strength(sign).filter(|strength| *strength > floor)
        {
            self.tokens.next();
            self.operators += 1;
            if self.operators > MOST_OPERATORS {
                return Err(Error::usage(format!(
                    "it has over {MOST_OPERATORS} operators; list choices with `in (a, b)`"
                )));
            }
            tree = match (sign, compared.take()) {
                ("not", _) if self.takes("in") => call("not", [self.choices(tree)?]),
                ("not", _) if self.takes("like") => {
                    call("not", [call("like", [tree, self.expression(strength)?])])
                }
                ("not", _) => return Err(unexpected(self.tokens.next(), "`in` or `like`")),
                ("in", _) => self.choices(tree)?,
                ("^", _) => call(sign, [tree, self.expression(strength - 1)?]),
                (_, middle) if COMPARISONS.contains(&sign) => {
                    let right = self.expression(strength)?;
                    // `1h < runtime < 2h` means both. Copies of anything larger could double with each bracket.
                    let is_small = |tree: &Tree| !matches!(tree, Tree::Call(sign, _) if sign == "and");
                    compared = Some(right.clone()).filter(is_small);
                    match middle {
                        Some(middle) if self.nesting < 8 => call("and", [tree, call(sign, [middle, right])]),
                        Some(_) => return Err(Error::usage("join these comparisons with `and`")),
                        None => call(sign, [tree, right]),
                    }
                }
                _ => call(sign, [tree, self.expression(strength)?]),
            };
        }
        self.nesting -= 1;
        Ok(tree)
    }

    fn operand(&mut self) -> Result<Tree> {
        Ok(match self.tokens.next() {
            Some(Token::Number(number)) => Tree::Number(number),
            Some(Token::Text(text)) => Tree::Text(text),
            Some(Token::Name(name)) if self.takes("(") => {
                Tree::Call(name.to_ascii_lowercase(), self.list(Vec::new())?)
            }
            Some(Token::Name(name)) => Tree::Name(name),
            Some(Token::Sign("not")) => call("not", [self.expression(3)?]),
            Some(Token::Sign("-")) => call("-", [Tree::Number(0.0), self.expression(7)?]),
            Some(Token::Sign("(")) => {
                let inside = self.expression(0)?;
                self.expect(")")?;
                inside
            }
            token => return Err(unexpected(token, "a value")),
        })
    }

    fn choices(&mut self, value: Tree) -> Result<Tree> {
        self.expect("(")?;
        Ok(Tree::Call("in".to_owned(), self.list(vec![value])?))
    }

    fn list(&mut self, mut items: Vec<Tree>) -> Result<Vec<Tree>> {
        loop {
            items.push(self.expression(0)?);
            if !self.takes(",") {
                return self.expect(")").map(|()| items);
            }
        }
    }
}

//! Label selectors and node selectors.

use super::{map::Map, text::Text};
use crate::model::{Affinity, Requirement, Selector, Term};

messages! {
    LabelSelector<'a> {
        1 match_labels: Map<'a, Text<'a>>,
        2 match_expressions: Vec<Expression<'a>>,
    }
    NodeSelector<'a> {
        1 node_selector_terms: Vec<NodeSelectorTerm<'a>>,
    }
    NodeSelectorTerm<'a> {
        1 match_expressions: Vec<Expression<'a>>,
        2 match_fields: Vec<Expression<'a>>,
    }
    Expression<'a> {
        1 key: Text<'a>,
        2 operator: Text<'a>,
        3 values: Vec<Text<'a>>,
    }
}

pub fn selector(labels: &Map<Text>, expressions: &[Expression]) -> Selector {
    let equalities = labels
        .iter()
        .map(|(key, value)| Requirement::equals(key, value));
    let expressions = expressions.iter().map(|expression| Requirement {
        key: (&expression.key).into(),
        operator: expression.operator.parse().unwrap_or_default(),
        values: expression.values.iter().map(Into::into).collect(),
    });
    Selector(equalities.chain(expressions).collect())
}

impl NodeSelector<'_> {
    /// An empty term matches no node, so it is left out.
    pub fn affinity(&self) -> Affinity {
        let terms = self
            .node_selector_terms
            .iter()
            .filter(|term| !term.match_expressions.is_empty() || !term.match_fields.is_empty());
        let all_of = |expressions| selector(&Map::default(), expressions);
        Affinity(
            terms
                .map(|term| Term {
                    labels: all_of(&term.match_expressions),
                    fields: all_of(&term.match_fields),
                })
                .collect(),
        )
    }
}

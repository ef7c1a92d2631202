//! Label selectors and node selectors.

use std::collections::BTreeMap;

use super::field::Text;
use crate::model::{Affinity, Requirement, Selector, Term};

messages! {
    LabelSelector {
        1 match_labels: BTreeMap<Text, Text>,
        2 match_expressions: Vec<Expression>,
    }
    NodeSelector {
        1 node_selector_terms: Vec<NodeSelectorTerm>,
    }
    NodeSelectorTerm {
        1 match_expressions: Vec<Expression>,
        2 match_fields: Vec<Expression>,
    }
    Expression {
        1 key: Text,
        2 operator: Text,
        3 values: Vec<Text>,
    }
}

pub fn selector(labels: &BTreeMap<Text, Text>, expressions: &[Expression]) -> Selector {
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

impl NodeSelector {
    /// An empty term matches no node, so it is left out.
    pub fn affinity(&self) -> Affinity {
        let terms = self
            .node_selector_terms
            .iter()
            .filter(|term| !term.match_expressions.is_empty() || !term.match_fields.is_empty());
        let all_of = |expressions| selector(&BTreeMap::new(), expressions);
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

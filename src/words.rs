//! Small pieces of the sentences and commands that findings and risks are made of.

use std::fmt::Display;

use crate::model::Object;

/// `1 pod`, `3 pods`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few, and how many more there are.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(SHOWN)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Text from the cluster, made unable to move the cursor, start a line or reverse the reading order.
pub fn printable(text: &str) -> String {
    let tame = |c: char| match c {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(tame).collect()
}

/// Text from the cluster as one shell word. Backticks go too, because they delimit commands in a next step.
pub fn word(text: &str) -> String {
    shlex::try_quote(&printable(text).replace('`', "?"))
        .unwrap_or_default()
        .into_owned()
}

/// A kubectl command on one object, in backticks. `kind/name` keeps a name from being read as a flag.
pub fn kubectl(verb: &str, object: &Object, arguments: &str) -> String {
    let namespace = if object.namespace.is_empty() {
        String::new()
    } else {
        format!("-n {} ", word(&object.namespace))
    };
    let kind = object.kind.trim_start_matches('-').to_lowercase();
    let space = if arguments.is_empty() { "" } else { " " };
    format!(
        "`kubectl {namespace}{verb} {}{space}{arguments}`",
        word(&format!("{kind}/{}", object.name))
    )
}

pub fn describe(object: &Object) -> String {
    kubectl("describe", object, "")
}

/// Lists what runs on a node.
pub fn pods_on(node: &str) -> String {
    format!(
        "`kubectl get pods -A -o wide --field-selector spec.nodeName={}`",
        word(node)
    )
}

/// Makes a Deployment stop its old pods before it starts new ones.
pub fn recreate_strategy(deployment: &Object) -> String {
    kubectl(
        "patch",
        deployment,
        r#"-p '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'"#,
    )
}

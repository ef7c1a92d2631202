//! What every detector needs. Indexes are built only when some trouble asks for them.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap},
    hash::Hash,
    sync::Arc,
};

use super::{Key, Story, Trouble, key};
use crate::{
    fit::agents::{MissingAgent, is_network_agent},
    model::*,
    settings::Settings,
    state::{Cluster, Origin},
};

pub struct Context<'a> {
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    pub now: Time,
    pub reported: &'a dyn Fn(&Key) -> bool,
    pub sees_nodes: bool,
    sees_every_node: bool,
    events: OnceCell<HashMap<Uid, Vec<&'a Event>>>,
    network_agents: OnceCell<Vec<&'a Workload>>,
}

/// Where a trouble's annotations and team labels come from.
pub struct About<'a> {
    pub object: Object,
    pub uid: Uid,
    pub shape: Option<&'a Shape>,
    pub node: Option<&'a Node>,
}

impl<'a> Context<'a> {
    pub fn new(cluster: &'a Cluster, now: Time, reported: &'a dyn Fn(&Key) -> bool) -> Self {
        let (sees_nodes, sees_every_node) =
            (cluster.sees(Kind::Node), cluster.sees_all(Kind::Node));
        Self {
            cluster,
            settings: &cluster.settings,
            now,
            reported,
            sees_nodes,
            sees_every_node,
            events: OnceCell::new(),
            network_agents: OnceCell::new(),
        }
    }

    pub fn node(&self, name: &Name) -> Option<&'a Node> {
        self.cluster.nodes.get(name).filter(|_| self.sees_nodes)
    }

    pub fn node_is_gone(&self, name: &Name) -> bool {
        self.sees_every_node && !name.is_empty() && self.cluster.nodes.get(name).is_none()
    }

    pub fn has_lasted(&self, since: Time, threshold: Seconds) -> bool {
        self.now >= since + threshold
    }

    pub fn latest_event(&self, pod: &Pod, topics: &[Topic]) -> Option<&'a Event> {
        let events = self.events.get_or_init(|| {
            group(
                self.cluster
                    .events
                    .iter()
                    .filter(|event| event.topic != Topic::Other),
                |event| event.pod_uid,
            )
        });
        events
            .get(&pod.uid)?
            .iter()
            .filter(|event| topics.contains(&event.topic))
            .max_by_key(|event| (event.last, event.uid))
            .copied()
    }

    pub fn missing_network_agent(&self, node: &'a Node) -> Option<MissingAgent<'a>> {
        let cluster = self.cluster;
        let agents = self.network_agents.get_or_init(|| {
            // A dump can hold a DaemonSet without the pods of its namespace.
            let accountable = |agent: &&Workload| {
                let is_neighbour = |pod: &Pod| pod.shape.namespace == agent.object.namespace;
                agent.replicas == 0
                    || cluster.origin == Origin::Live
                    || cluster.pods.iter().any(is_neighbour)
            };
            cluster
                .workloads
                .iter()
                .filter(|workload| is_network_agent(cluster, workload))
                .filter(accountable)
                .collect()
        });
        MissingAgent::on(cluster, node, agents).filter(|_| cluster.sees(Kind::Pod))
    }

    pub fn about_pod(&self, pod: &'a Pod) -> About<'a> {
        About {
            object: pod.object(),
            uid: pod.uid,
            shape: Some(&pod.shape),
            node: self.node(&pod.node),
        }
    }

    pub fn about_node(&self, node: &'a Node) -> About<'a> {
        About {
            object: Object::node(&node.name),
            uid: node.uid,
            shape: None,
            node: Some(node),
        }
    }

    /// A warning that is not yet due and stems from nothing; the detector says otherwise where it knows better.
    pub fn trouble(
        &self,
        signal: Signal,
        about: About,
        cause: Cause,
        since: Time,
        story: impl Into<Arc<Story>>,
    ) -> Trouble {
        let namespace = self.cluster.namespaces.get(&about.object.namespace);
        let own = about
            .shape
            .map(|shape| shape.ignored)
            .or(about.node.map(|node| node.ignored));
        Trouble {
            ignored: own
                .into_iter()
                .chain(namespace.map(|namespace| namespace.ignored))
                .any(|ignored| ignored.covers(signal)),
            never_critical: namespace.is_some_and(|namespace| namespace.never_critical),
            labels: self.copied_labels(&about, namespace),
            key: key(signal, about.object),
            uid: about.uid,
            cause,
            since: since.min(self.now),
            story: story.into(),
            due: false,
            critical: false,
            parent: None,
            common: None,
        }
    }

    /// Later sources overwrite earlier ones, so the pod's own label wins.
    fn copied_labels(&self, about: &About, namespace: Option<&Namespace>) -> Labels {
        let wanted = &self.settings.copied;
        let sources = [
            (&wanted.node, about.node.map(|node| &node.labels)),
            (
                &wanted.namespace,
                namespace.map(|namespace| &namespace.labels),
            ),
            (&wanted.pod, about.shape.map(|shape| &shape.labels)),
        ];
        let mut copied = BTreeMap::new();
        for (keys, labels) in sources {
            for (key, value) in keys
                .iter()
                .filter_map(|key| Some((key, labels?.get(key)?)))
                .filter(|(_, value)| !value.is_empty())
            {
                copied.insert(
                    format!(
                        "label_{}",
                        key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
                    ),
                    value.clone(),
                );
            }
        }
        copied.into_iter().collect()
    }
}

pub fn group<'a, T, K: Hash + Eq>(
    items: impl Iterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
) -> HashMap<K, Vec<&'a T>> {
    let mut groups: HashMap<K, Vec<&T>> = HashMap::new();
    for item in items {
        groups.entry(key(item)).or_default().push(item);
    }
    groups
}

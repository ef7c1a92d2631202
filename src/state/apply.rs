//! Every way in which a source changes the cluster state.

use super::{Cluster, Counter, Feed, FeedId, Origin, Sight};
use crate::model::{Event, Identity, Kind, Name, Node, Object, Path, Record, Time, Topic, Uid};

/// Runs `$body` with the store of a kind, and a function that gives an identity's key in it.
macro_rules! with_store {
    ($cluster:ident, $kind:expr, |$store:ident, $key:ident| $body:expr) => {{
        macro_rules! using {
            ($field:expr, $function:expr) => {{
                let ($store, $key) = (&mut $field, $function);
                $body
            }};
        }
        match $kind {
            Kind::Pod => using!($cluster.pods.store, by_uid),
            Kind::Event => using!($cluster.events, by_uid),
            Kind::Node => using!($cluster.nodes, by_name),
            Kind::Namespace => using!($cluster.namespaces, by_name),
            Kind::PersistentVolume => using!($cluster.volumes, by_name),
            Kind::VolumeAttachment => using!($cluster.attachments, by_name),
            Kind::CSINode => using!($cluster.csi_nodes, by_name),
            Kind::PersistentVolumeClaim => using!($cluster.claims, by_path),
            Kind::PodDisruptionBudget => using!($cluster.budgets, by_path),
            Kind::ReplicaSet => using!($cluster.owners.replica_sets, by_path),
            Kind::Job => using!($cluster.owners.jobs, by_path),
            Kind::DaemonSet | Kind::Deployment | Kind::StatefulSet | Kind::CronJob => {
                using!($cluster.workloads, by_object)
            }
        }
    }};
}

fn by_uid(identity: &Identity) -> Uid {
    identity.uid
}

fn by_name(identity: &Identity) -> Name {
    identity.path.name.clone()
}

fn by_path(identity: &Identity) -> Path {
    identity.path.clone()
}

fn by_object(identity: &Identity) -> Object {
    Object::at(identity.kind.into(), &identity.path)
}

impl Cluster {
    pub fn add_feed(&mut self, kind: Kind, namespace: Option<Name>) -> FeedId {
        let id = FeedId(self.feeds.len() as u32);
        self.feeds.push(Feed::new(id, kind, namespace));
        id
    }

    pub fn feed_mut(&mut self, feed: FeedId) -> &mut Feed {
        self.revision += 1;
        &mut self.feeds[feed.0 as usize]
    }

    pub fn apply(&mut self, feed: FeedId, identity: &Identity, record: Record, now: Time) {
        self.revision += 1;
        let stamp = self.feed(feed).stamp;
        match record {
            Record::Pod(pod) => self.apply_pod(feed, pod, now),
            Record::Node(node) => self.apply_node(feed, *node, now),
            Record::Event(event) => self.apply_event(feed, event, now),
            Record::Claim(mut claim) => {
                claim.released = self
                    .claims
                    .get(&claim.path)
                    .and_then(|before| before.released);
                self.claims.insert(by_path(identity), claim, stamp);
            }
            Record::Volume(volume) => drop(self.volumes.insert(by_name(identity), volume, stamp)),
            Record::Attachment(attachment) => drop(self.attachments.insert(
                by_name(identity),
                attachment,
                stamp,
            )),
            Record::CsiNode(csi_node) => {
                drop(self.csi_nodes.insert(by_name(identity), csi_node, stamp))
            }
            Record::Budget(budget) => drop(self.budgets.insert(by_path(identity), *budget, stamp)),
            Record::Namespace(namespace) => {
                drop(self.namespaces.insert(by_name(identity), namespace, stamp))
            }
            Record::ReplicaSet(link) => drop(self.owners.replica_sets.insert(
                by_path(identity),
                link,
                stamp,
            )),
            Record::Job(link) => drop(self.owners.jobs.insert(by_path(identity), link, stamp)),
            Record::Workload(workload) => {
                drop(self.workloads.insert(by_object(identity), *workload, stamp))
            }
            // It still exists, so an earlier version that could be read must survive a relist.
            Record::Opaque => with_store!(self, identity.kind, |store, key| store
                .restamp(&key(identity), stamp)),
        }
    }

    pub fn remove(&mut self, identity: &Identity, now: Time) {
        self.revision += 1;
        match identity.kind {
            Kind::Pod => self.remove_pod(identity.uid, now),
            Kind::ReplicaSet | Kind::Job => self.remove_link(identity.kind, &identity.path),
            kind => with_store!(self, kind, |store, key| drop(store.remove(&key(identity)))),
        }
    }

    /// Whatever the list did not name has gone.
    pub fn finish_list(&mut self, feed: FeedId, now: Time) {
        let (kind, stamp) = (self.feed(feed).kind, self.feed(feed).stamp);
        match kind {
            Kind::Pod => self
                .pods
                .store
                .outdated(stamp)
                .into_iter()
                .for_each(|uid| self.remove_pod(uid, now)),
            Kind::ReplicaSet => self
                .owners
                .replica_sets
                .outdated(stamp)
                .iter()
                .for_each(|path| self.remove_link(kind, path)),
            Kind::Job => self
                .owners
                .jobs
                .outdated(stamp)
                .iter()
                .for_each(|path| self.remove_link(kind, path)),
            _ => with_store!(self, kind, |store, _key| store
                .outdated(stamp)
                .iter()
                .for_each(|key| drop(store.remove(key)))),
        }
        if kind == Kind::Pod && !self.feed(feed).listed {
            self.book_ended_pods(self.feed(feed).namespace.clone().as_ref(), now);
        }
        let feed = self.feed_mut(feed);
        feed.relists += u64::from(feed.listed);
        feed.listed = true;
        feed.sight = Sight::Current;
    }

    /// Forgets what has aged out.
    pub fn expire(&mut self, now: Time) {
        self.counters.expire(now, self.settings.series_idle);
        self.counters
            .ready_transitions
            .retain(|node, _| self.nodes.get(node).is_some());
        self.histories
            .retain(|_, history| history.prune(now, &self.settings.churn));
        self.departures.retain(|node, _| {
            self.nodes
                .get(node)
                .is_some_and(|node| node.cordon.is_some() || node.drainer.is_some())
        });
    }

    fn remove_link(&mut self, kind: Kind, path: &Path) {
        let links = if kind == Kind::Job {
            &mut self.owners.jobs
        } else {
            &mut self.owners.replica_sets
        };
        if let Some(link) = links.remove(path) {
            self.owners.remember_deleted(kind.into(), link);
        }
    }

    fn apply_node(&mut self, feed: FeedId, mut node: Node, now: Time) {
        if let Some(before) = self
            .nodes
            .get(&node.name)
            .filter(|before| before.uid == node.uid)
        {
            node.remember(before);
            if before.is_ready() != node.is_ready() && !before.joining {
                self.counters
                    .ready_transitions
                    .entry(node.name.clone())
                    .or_insert(Counter::new(self.revision))
                    .add(1, now);
            }
        }
        if self.origin == Origin::Live && self.pods_watched {
            node.date_undated_marks(now);
        }
        self.nodes
            .insert(node.name.clone(), node, self.feed(feed).stamp);
    }

    fn apply_event(&mut self, feed: FeedId, event: Event, now: Time) {
        if matches!(event.topic, Topic::MultiAttach | Topic::VolumeInUse)
            && self.settings.scope.includes(&event.pod.namespace)
        {
            let already_counted = self.events.get(&event.uid).map_or(0, |before| before.count);
            let occurrences = if self.feed(feed).listed {
                event.count.saturating_sub(already_counted)
            } else {
                0
            };
            let counter = self
                .counters
                .multi_attach_errors
                .entry(event.pod.namespace.clone())
                .or_insert(Counter::new(self.revision));
            counter.add(occurrences.into(), now);
        }
        // With a watch on pods, the other events add nothing.
        if self.pods_watched && matches!(event.topic, Topic::Other | Topic::Rejected) {
            self.events.remove(&event.uid);
        } else {
            self.events.insert(event.uid, event, self.feed(feed).stamp);
        }
    }
}

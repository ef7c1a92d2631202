//! What is asked of the API server.

use http::{Request, header::ACCEPT, request::Builder};

use crate::model::{Kind, Name};

pub(super) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const JSON: &str = "application/json";

pub struct Plan {
    pub kinds: Vec<Kind>,
    /// Empty for the whole cluster.
    pub namespaces: Vec<Name>,
    /// Without a watch on pods, churn is estimated from their routine events.
    pub every_pod_event: bool,
}

/// One list and its watch.
#[derive(Clone, Debug)]
pub struct Target {
    pub kind: Kind,
    pub namespace: Option<Name>,
    fields: Option<&'static str>,
}

impl Plan {
    pub(super) fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for &kind in &self.kinds {
            let namespaces: Vec<Option<&Name>> =
                if kind.is_namespaced() && !self.namespaces.is_empty() {
                    self.namespaces.iter().map(Some).collect()
                } else {
                    vec![None]
                };
            // Field selectors have no OR, and the autoscaler's refusal is a Normal event.
            let selections: &[Option<&str>] = match kind {
                Kind::Event if self.every_pod_event => &[Some("involvedObject.kind=Pod")],
                Kind::Event => &[
                    Some("involvedObject.kind=Pod,type=Warning"),
                    Some("reason=NotTriggerScaleUp,type=Normal"),
                ],
                _ => &[None],
            };
            for namespace in namespaces {
                targets.extend(selections.iter().map(|&fields| Target {
                    kind,
                    namespace: namespace.cloned(),
                    fields,
                }));
            }
        }
        targets
    }
}

impl Target {
    pub fn list(&self, parameters: &[(&str, &str)]) -> Builder {
        Request::get(self.url(parameters)).header(ACCEPT, self.formats("PartialObjectMetadataList"))
    }

    /// The cheapest request that tells the server's newest version: a selector could make it search.
    pub fn list_of_one(&self) -> Builder {
        Self {
            fields: None,
            ..self.clone()
        }
        .list(&[("limit", "1")])
    }

    pub fn watch(&self, version: &str, seconds: u64) -> Builder {
        let url = self.url(&[
            ("watch", "true"),
            ("resourceVersion", version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds.to_string()),
        ]);
        Request::get(url).header(ACCEPT, self.formats("PartialObjectMetadata"))
    }

    /// ReplicaSets and Jobs only link a pod to its top owner, so the server may keep their templates.
    fn formats(&self, metadata_only: &str) -> String {
        match self.kind {
            Kind::ReplicaSet | Kind::Job => {
                format!("{PROTOBUF};as={metadata_only};g=meta.k8s.io;v=v1, {PROTOBUF}, {JSON}")
            }
            _ => format!("{PROTOBUF}, {JSON}"),
        }
    }

    fn url(&self, parameters: &[(&str, &str)]) -> String {
        let api = match self.kind.group() {
            "" => "/api/v1".into(),
            group => format!("/apis/{group}/v1"),
        };
        let namespace = self
            .namespace
            .as_ref()
            .map(|namespace| format!("/namespaces/{namespace}"))
            .unwrap_or_default();
        let parameters = parameters
            .iter()
            .copied()
            .chain(self.fields.map(|fields| ("fieldSelector", fields)))
            .filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        format!("{api}{namespace}/{}?{query}", self.kind.resource())
    }
}

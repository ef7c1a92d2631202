//! Works out what each piece of JSON is: an object, a list, or a watch event.

use std::{
    fmt,
    io::{Read, Seek, Write},
};

use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{error::Category, value::RawValue};
use tempfile::SpooledTempFile;

use super::{Heap, file::Failure};
use crate::{
    model::Kind,
    source::json_stream::{JsonStream, Piece},
};

const SPOOL_IN_MEMORY: usize = 4 << 20;

/// The top-level fields that say what a document is.
#[derive(Default)]
struct Head<'a> {
    kind: String,
    api_version: String,
    change: String,
    object: Option<&'a RawValue>,
    items: Option<&'a RawValue>,
    has_metadata: bool,
    /// Reading stopped as soon as the kind was known, since the object is about to be read in full.
    stopped_early: bool,
}

pub struct Documents<'a> {
    name: &'a str,
    hint: Option<Kind>,
    heap: &'a mut Heap,
    /// The open list's kind, if it came before the items.
    list_kind: Option<Option<Kind>>,
    /// Items that have no kind, until their list's arrives.
    spool: Option<SpooledTempFile>,
    pub found_any: bool,
    pub last_list_lacks_kind: bool,
}

/// A piece that could not be used, with the line within it.
enum Problem {
    Syntax(usize, String),
    Unreadable(String),
    Io(std::io::Error),
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        let message = message.split(" at line ").next().unwrap_or_default();
        if error.classify() == Category::Data {
            Problem::Unreadable(message.into())
        } else {
            Problem::Syntax(error.line(), format!("it is not valid JSON ({message})"))
        }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Problem::Io(error)
    }
}

impl<'a> Documents<'a> {
    pub fn new(name: &'a str, hint: Option<Kind>, heap: &'a mut Heap) -> Self {
        Self {
            name,
            hint,
            heap,
            list_kind: None,
            spool: None,
            found_any: false,
            last_list_lacks_kind: false,
        }
    }

    pub fn drain(&mut self, stream: &mut JsonStream) -> Result<(), Failure> {
        loop {
            let outcome = match stream.next() {
                Ok(None) => return Ok(()),
                Err(flaw) => return Err(Failure::new(stream.line(), flaw)),
                Ok(Some(Piece::Opening(fields))) => Head::of(fields).map(|head| {
                    self.list_kind = head
                        .kind
                        .strip_suffix("List")
                        .filter(|item| !item.is_empty())
                        .map(|item| head.known(item))
                }),
                Ok(Some(Piece::Item(item))) => self.value(item, true),
                Ok(Some(Piece::Closing(fields))) => self.close_list(fields),
                Ok(Some(Piece::Document(document))) => self.value(document, false),
            };
            match outcome {
                Ok(()) => {}
                Err(Problem::Syntax(line, reason)) => {
                    return Err(Failure::new(
                        stream.piece_line() + line.saturating_sub(1),
                        reason,
                    ));
                }
                Err(Problem::Unreadable(reason)) => self.heap.note_unreadable(|| {
                    format!("{}, line {}: {reason}", self.name, stream.piece_line())
                }),
                Err(Problem::Io(error)) => return Err(error.into()),
            }
        }
    }

    fn value(&mut self, text: &[u8], in_list: bool) -> Result<(), Problem> {
        if !text.starts_with(b"{") {
            return Ok(serde_json::from_slice::<IgnoredAny>(text).map(drop)?);
        }
        let head = Head::of(text)?;
        if let (Some(object), "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR") =
            (head.object, &*head.change)
        {
            let text = object.get().as_bytes();
            let inner = Head::of(text)?;
            self.found_any = true;
            return match inner
                .known(&inner.kind)
                .filter(|_| head.change != "BOOKMARK")
            {
                Some(kind) => self
                    .heap
                    .add(kind, text, Some(head.change == "DELETED"))
                    .map_err(Problem::from),
                None => Ok(()),
            };
        }
        if let Some(item) = head
            .kind
            .strip_suffix("List")
            .filter(|_| head.items.is_some())
        {
            return self.whole_list(head.known(item), head.items.map_or("null", RawValue::get));
        }
        match (&*head.kind, self.list_kind) {
            ("", _) if !head.has_metadata => Ok(()),
            ("", Some(kind)) => self.object(kind, text),
            ("", None) if in_list => {
                let spool = self
                    .spool
                    .get_or_insert_with(|| SpooledTempFile::new(SPOOL_IN_MEMORY));
                Ok(spool.write_all(&[&text.len().to_ne_bytes(), text].concat())?)
            }
            ("", None) => self.kindless(self.hint, text),
            (kind, _) => self.object(head.known(kind), text),
        }
    }

    /// A list inside an array, as `jq -s` makes them, or one whose items are null.
    fn whole_list(&mut self, list_kind: Option<Kind>, items: &str) -> Result<(), Problem> {
        self.found_any = true;
        self.heap.kinds.extend(list_kind);
        for item in serde_json::from_str::<Option<Vec<&RawValue>>>(items)?.unwrap_or_default() {
            let text = item.get().as_bytes();
            let head = Head::of(text)?;
            self.object(
                if head.kind.is_empty() {
                    list_kind
                } else {
                    head.known(&head.kind)
                },
                text,
            )?;
        }
        Ok(())
    }

    fn object(&mut self, kind: Option<Kind>, text: &[u8]) -> Result<(), Problem> {
        self.found_any = true;
        match kind {
            Some(kind) => Ok(self.heap.add(kind, text, None)?),
            None => Ok(serde_json::from_slice::<IgnoredAny>(text).map(drop)?),
        }
    }

    fn kindless(&mut self, kind: Option<Kind>, text: &[u8]) -> Result<(), Problem> {
        if kind.is_none() {
            self.found_any = true;
            return Err(Problem::Unreadable(
                "it does not say its kind (name the file after its resource, as in pods.json)"
                    .into(),
            ));
        }
        self.object(kind, text)
    }

    fn close_list(&mut self, fields: &[u8]) -> Result<(), Problem> {
        let head = Head::of(fields)?;
        self.list_kind = None;
        self.last_list_lacks_kind = head.kind.is_empty() && !head.api_version.is_empty();
        self.found_any |= head.kind.ends_with("List");
        let declared = head
            .kind
            .strip_suffix("List")
            .filter(|item| !item.is_empty())
            .map(|item| head.known(item));
        self.heap.kinds.extend(declared.flatten());
        let Some(mut spool) = self.spool.take().filter(|_| declared != Some(None)) else {
            return Ok(());
        };
        spool.rewind()?;
        let (mut length, mut first_problem) = ([0; size_of::<usize>()], Ok(()));
        while spool.read_exact(&mut length).is_ok() {
            let mut text = vec![0; usize::from_ne_bytes(length)];
            spool.read_exact(&mut text)?;
            first_problem =
                first_problem.and(self.kindless(declared.flatten().or(self.hint), &text));
        }
        first_problem
    }
}

impl<'a> Head<'a> {
    fn of(text: &'a [u8]) -> Result<Self, Problem> {
        let mut head = Head::default();
        let mut parser = serde_json::Deserializer::from_slice(text);
        match parser
            .deserialize_map(&mut head)
            .and_then(|()| parser.end())
        {
            Err(error) if !head.stopped_early => Err(error.into()),
            _ => Ok(head),
        }
    }

    /// Custom resources reuse the names of built-in kinds, so the group has to agree.
    fn known(&self, kind: &str) -> Option<Kind> {
        let kind: Kind = kind.parse().ok()?;
        let group = self
            .api_version
            .rsplit_once('/')
            .map_or("", |(group, _)| group);
        (self.api_version.is_empty()
            || group == kind.group()
            || (kind == Kind::Event && group == "events.k8s.io"))
            .then_some(kind)
    }
}

impl<'a> Visitor<'a> for &mut Head<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        // Files that are not Kubernetes' use these keys for other things.
        let text = |value: &RawValue| String::deserialize(value).unwrap_or_default();
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "kind" => self.kind = text(map.next_value()?),
                "apiVersion" => self.api_version = text(map.next_value()?),
                "type" => self.change = text(map.next_value()?),
                "object" => self.object = Some(map.next_value()?),
                "items" => self.items = Some(map.next_value()?),
                _ => {
                    self.has_metadata |= key == "metadata";
                    map.next_value::<IgnoredAny>()?;
                }
            }
            if !self.kind.is_empty() && !self.api_version.is_empty() && !self.kind.ends_with("List")
            {
                self.stopped_early = true;
                return Err(A::Error::custom("enough"));
            }
        }
        Ok(())
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        error.downcast::<serde_json::Error>().map_or_else(
            |other| Problem::Unreadable(other.to_string()),
            Problem::from,
        )
    }
}

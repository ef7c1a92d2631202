//! One response, read as it arrives.

use std::time::Duration;

use bytes::Bytes;
use http::{
    Response,
    header::{CONTENT_ENCODING, CONTENT_TYPE},
};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::time::timeout;

use super::{
    fault::Fault,
    frames::{Frame, Frames},
    gzip::Gzip,
    pace,
};
use crate::source::wire::{self, Format, ListMeta};

/// The server sends a list 4 KiB at a time. Decoding many objects in a row is cheaper.
const LIST_BATCH: usize = 64 << 10;

pub struct Stream {
    body: Body,

    pub format: Format,
    pub frames: Frames,
}

impl Stream {
    pub fn new(response: Response<Body>) -> Self {
        let is_protobuf = response.headers().get(CONTENT_TYPE).is_some_and(|kind| {
            kind.as_bytes()
                .starts_with(b"application/vnd.kubernetes.protobuf")
        });
        let format = if is_protobuf {
            Format::Protobuf
        } else {
            Format::Json
        };
        Self {
            body: response.into_body(),

            format,
            frames: Frames::new(format),
        }
    }

    /// Returns whether more came, as opposed to a clean end.
    pub async fn read(&mut self, patience: Duration) -> Result<bool, Fault> {
        let chunk = self.chunk(patience, pace::AFTER_EVENTS).await?;
        Ok(chunk.map(|chunk| self.frames.push(&chunk)).is_some())
    }

    async fn chunk(&mut self, patience: Duration, rest: Duration) -> Result<Option<Bytes>, Fault> {
        let frame = timeout(patience, self.body.frame())
            .await
            .map_err(|_| Fault::Silent(patience))?
            .transpose()
            .map_err(|error| Fault::of_transport(&error))?;
        let chunk = frame.map(|frame| frame.into_data().unwrap_or_default());
        Ok(chunk.inspect(|chunk| pace::note(chunk.len(), rest)))
    }
}

/// One page of a list.
pub struct List {
    stream: Stream,
    gzip: Option<Gzip>,
    meta: Option<ListMeta>,
    has_ended: bool,
}

impl List {
    pub fn new(response: Response<Body>) -> Self {
        let encoding = response.headers().get(CONTENT_ENCODING);
        Self {
            gzip: encoding.is_some_and(|name| name == "gzip").then(Gzip::new),
            stream: Stream::new(response),
            meta: None,
            has_ended: false,
        }
    }

    /// Returns whether more came, as opposed to a clean end.
    pub async fn read(&mut self, patience: Duration) -> Result<bool, Fault> {
        let mut gathered = 0;
        while gathered < LIST_BATCH
            && let Some(piece) = self.piece(patience).await?
        {
            self.stream.frames.push(&piece);
            gathered += piece.len();
        }
        Ok(gathered > 0)
    }

    async fn piece(&mut self, patience: Duration) -> Result<Option<Bytes>, Fault> {
        while !self.has_ended {
            if let Some(gzip) = &mut self.gzip {
                let unpacked = gzip.unpack(LIST_BATCH)?;
                if !unpacked.is_empty() {
                    return Ok(Some(unpacked.into()));
                }
            }
            match (
                self.stream.chunk(patience, pace::IN_A_LIST).await?,
                &mut self.gzip,
            ) {
                (Some(packed), Some(gzip)) => gzip.refill(packed),
                (Some(chunk), None) => return Ok(Some(chunk)),
                (None, _) => self.has_ended = true,
            }
        }
        Ok(None)
    }

    /// Hands over every whole item that has arrived.
    pub fn drain(&mut self, mut take: impl FnMut(Format, &[u8])) -> Result<(), Fault> {
        let format = self.stream.format;
        self.stream.frames.drain_list(|frame| {
            match frame {
                Frame::ListMeta(bytes) => self.meta = wire::parse(format, bytes).ok(),
                Frame::Item(bytes) => take(format, bytes),
                _ => {}
            }
            Ok(())
        })
    }

    /// Fails unless the whole page came.
    pub fn finish(self) -> Result<ListMeta, Fault> {
        self.meta
            .filter(|meta| {
                self.stream.frames.is_at_end_of_list() && !meta.resource_version.is_empty()
            })
            .ok_or(Fault::Garbled)
    }
}

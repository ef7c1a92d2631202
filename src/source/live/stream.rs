//! One response, read as it arrives.

use std::time::Duration;

use http::{Response, header::CONTENT_TYPE};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::time::timeout;

use super::{fault::Fault, frames::Frames};
use crate::source::wire::Format;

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
        let Some(frame) = timeout(patience, self.body.frame())
            .await
            .map_err(|_| Fault::Silent(patience))?
        else {
            return Ok(false);
        };
        if let Some(bytes) = frame
            .map_err(|error| Fault::of_transport(&error))?
            .data_ref()
        {
            self.frames.push(bytes);
        }
        Ok(true)
    }
}

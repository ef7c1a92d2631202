//! The bytes of an answer as they arrive, unpacked if they are gzipped. kube's own layer would unpack 4 KiB at a time,
//! which makes a sync dearer, and would stop after the first member.

use std::{
    io::{self, BufRead, ErrorKind, Read},
    time::Duration,
};

use bytes::{Buf, Bytes};
use flate2::bufread::MultiGzDecoder;
use http::{Response, header::CONTENT_ENCODING};
use http_body_util::BodyExt;
use tokio::time::timeout;

use super::{fault::Fault, pace::Pace};

const UNPACKED_AT_ONCE: usize = 64 << 10;

pub struct Body {
    wire: kube::client::Body,
    pace: Pace,
    gzip: Option<MultiGzDecoder<Arrived>>,
    plain: Option<Bytes>,
    unpacked: Vec<u8>,
}

/// A reader that asks for more with `WouldBlock`.
#[derive(Default)]
struct Arrived {
    bytes: Bytes,
    has_ended: bool,
}

impl Body {
    pub fn new(response: Response<kube::client::Body>, pace: Pace) -> Self {
        // No other encoding is ever asked for.
        let encoding = response.headers().get(CONTENT_ENCODING);
        let is_gzip = encoding.is_some_and(|name| name != "identity");
        Self {
            wire: response.into_body(),
            pace,
            gzip: is_gzip.then(|| MultiGzDecoder::new(Arrived::default())),
            plain: None,
            unpacked: Vec::new(),
        }
    }

    /// `None` at a clean end.
    pub async fn next(&mut self, patience: Duration) -> Result<Option<&[u8]>, Fault> {
        let Some(gzip) = &mut self.gzip else {
            // Lets the connection reuse its buffer.
            self.plain = None;
            self.plain = receive(&mut self.wire, &mut self.pace, patience).await?;
            return Ok(self.plain.as_deref());
        };
        self.unpacked.resize(UNPACKED_AT_ONCE, 0);
        loop {
            match gzip.read(&mut self.unpacked) {
                Ok(0) => return Ok(None),
                Ok(length) => return Ok(Some(&self.unpacked[..length])),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let bytes = receive(&mut self.wire, &mut self.pace, patience).await?;
                    *gzip.get_mut() = Arrived {
                        has_ended: bytes.is_none(),
                        bytes: bytes.unwrap_or_default(),
                    };
                }
                Err(_) => return Err(Fault::Garbled),
            }
        }
    }
}

async fn receive(
    wire: &mut kube::client::Body,
    pace: &mut Pace,
    patience: Duration,
) -> Result<Option<Bytes>, Fault> {
    let frame = timeout(patience, wire.frame())
        .await
        .map_err(|_| Fault::Silent(patience))?
        .transpose()
        .map_err(|error| Fault::of_transport(&error))?;
    let bytes = frame.map(|frame| frame.into_data().unwrap_or_default());
    Ok(bytes.inspect(|bytes| pace.note(bytes.len())))
}

impl Read for Arrived {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Arrived {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.bytes.is_empty() && !self.has_ended {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(&self.bytes)
    }

    fn consume(&mut self, length: usize) {
        self.bytes.advance(length);
    }
}

//! A compressed list, unpacked a batch at a time. kube's own layer goes 4 KiB at a time, which makes a sync dearer.

use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress};

use super::fault::Fault;

const WINDOW_BITS: u8 = 15;

pub struct Gzip {
    state: Decompress,
    packed: Bytes,
}

impl Gzip {
    pub fn new() -> Self {
        Self {
            state: Decompress::new_gzip(WINDOW_BITS),
            packed: Bytes::new(),
        }
    }

    /// For when `unpack` has nothing more.
    pub fn refill(&mut self, packed: Bytes) {
        self.packed = packed;
    }

    /// Empty when it needs more input.
    pub fn unpack(&mut self, at_most: usize) -> Result<Vec<u8>, Fault> {
        let (mut unpacked, before) = (Vec::with_capacity(at_most), self.state.total_in());
        self.state
            .decompress_vec(&self.packed, &mut unpacked, FlushDecompress::None)
            .map_err(|_| Fault::Garbled)?;
        self.packed
            .advance((self.state.total_in() - before) as usize);
        Ok(unpacked)
    }
}

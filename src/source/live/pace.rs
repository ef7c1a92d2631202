//! Waking up costs more than decoding an object, so what the server sends is left to gather in the socket.

use std::{cell::Cell, thread, time::Duration};

/// Far below the second in which findings are judged.
pub(super) const AFTER_EVENTS: Duration = Duration::from_millis(40);
/// Short, since each page of a list can wait this long.
pub(super) const IN_A_LIST: Duration = Duration::from_millis(16);
/// Short enough that the socket does not fill and hold the server up.
const IN_A_FLOOD: Duration = Duration::from_millis(4);
/// Bytes in one wake-up.
const FLOOD: usize = 256 << 10;

thread_local! {
    /// Since the last rest: the bytes read, and the shortest rest asked for.
    static HEARD: Cell<Option<(usize, Duration)>> = const { Cell::new(None) };
}

pub(super) fn note(bytes: usize, rest: Duration) {
    let (earlier, shortest) = HEARD.get().unwrap_or((0, rest));
    HEARD.set(Some((earlier.saturating_add(bytes), shortest.min(rest))));
}

/// For the runtime to call before it waits. A timer would not do: every packet would still wake the thread.
pub fn rest() {
    if let Some((bytes, rest)) = HEARD.take() {
        thread::sleep(if bytes < FLOOD { rest } else { IN_A_FLOOD });
    }
}

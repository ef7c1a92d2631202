//! Waking up costs more than decoding an object, so what the server sends is left to gather in the socket.

use std::{cell::Cell, thread, time::Duration};

/// Far below the second in which findings are judged.
pub(super) const AFTER_EVENTS: Duration = Duration::from_millis(40);
/// Short enough that the socket does not fill and hold the server up.
pub(super) const IN_A_LIST: Duration = Duration::from_millis(4);
/// Events that come faster than this in one wake-up are read as a list is.
const TRICKLE: usize = 256 << 10;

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
        thread::sleep(if bytes < TRICKLE { rest } else { IN_A_LIST });
    }
}

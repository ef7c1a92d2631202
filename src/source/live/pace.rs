//! Waking up costs more than decoding an event, so a trickle of events is left to gather in the socket.

use std::{cell::Cell, thread, time::Duration};

/// Far below the second in which findings are judged.
const REST: Duration = Duration::from_millis(40);
/// Beyond this much in one wake-up, a rest could fill the socket and hold the server up.
const TRICKLE: usize = 256 << 10;

thread_local! {
    /// The bytes read since the last rest.
    static HEARD: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn note_events(bytes: usize) {
    HEARD.set(HEARD.get().saturating_add(bytes));
}

/// A list is read as fast as it comes.
pub(super) fn note_list() {
    HEARD.set(TRICKLE);
}

/// For the runtime to call before it waits. A timer would not do: every packet would still wake the thread.
pub fn rest() {
    if (1..TRICKLE).contains(&HEARD.take()) {
        thread::sleep(REST);
    }
}

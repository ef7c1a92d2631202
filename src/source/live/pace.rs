//! Waking up costs more than decoding an object, so what the server sends is left to gather in the socket.

use std::{cell::Cell, thread, time::Duration};

/// Far below the second in which findings are judged.
const AFTER_EVENTS: Duration = Duration::from_millis(40);
const IN_A_LONG_LIST: Duration = Duration::from_millis(16);
/// Short enough that the socket does not fill and hold the server up, and that a list of many pages does not drag.
const BRIEFLY: Duration = Duration::from_millis(4);
/// More than a compressed page of a list, and as much as may gather in one rest.
const MUCH: usize = 256 << 10;

thread_local! {
    /// Since the last rest: the bytes read, and the shortest rest asked for.
    static HEARD: Cell<Option<(usize, Duration)>> = const { Cell::new(None) };
}

pub(super) enum Pace {
    Watch,
    Answer { received: usize },
}

impl Pace {
    pub const ANSWER: Pace = Pace::Answer { received: 0 };

    pub fn note(&mut self, bytes: usize) {
        let rest = match self {
            Pace::Watch => AFTER_EVENTS,
            Pace::Answer { received } if *received >= MUCH => IN_A_LONG_LIST,
            Pace::Answer { received } => {
                *received += bytes;
                BRIEFLY
            }
        };
        let (earlier, shortest) = HEARD.get().unwrap_or((0, rest));
        HEARD.set(Some((earlier.saturating_add(bytes), shortest.min(rest))));
    }
}

/// For the runtime to call before it waits. A timer would not do: every packet would still wake the thread.
pub fn rest() {
    if let Some((bytes, rest)) = HEARD.take() {
        thread::sleep(if bytes < MUCH { rest } else { BRIEFLY });
    }
}

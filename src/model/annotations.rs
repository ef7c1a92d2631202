//! The annotations that users set to quieten kubesnag.

use super::Signal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ignored(u8);

impl Ignored {
    /// Reads `kubesnag/ignore`: `true`, or a comma list of signals.
    pub fn parse(value: &str) -> Self {
        let bits = value
            .split(',')
            .map(|word| match word.trim().to_ascii_lowercase().as_str() {
                "true" => u8::MAX,
                word => word.parse().map_or(0, |signal: Signal| 1 << signal as u8),
            });
        Self(bits.fold(0, |all, bit| all | bit))
    }

    pub fn covers(self, signal: Signal) -> bool {
        self.0 & (1 << signal as u8) != 0
    }
}

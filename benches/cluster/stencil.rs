//! Text with named gaps. Serialising an object once and filling it in is what
//! lets an unoptimised driver write a gigabyte of pods in seconds.

use serde_json::Value;

/// Text and gap names by turns, from text in which a gap reads `$name$`.
pub struct Stencil(Vec<String>);

impl Stencil {
    pub fn new(text: &str) -> Self {
        Self(text.split('$').map(str::to_owned).collect())
    }

    pub fn json(object: &Value) -> Self {
        Self::new(&object.to_string())
    }

    pub fn fill(&self, values: &[(&str, String)]) -> String {
        let mut text = String::new();
        for pair in self.0.chunks(2) {
            text.push_str(&pair[0]);
            if let Some(gap) = pair.get(1) {
                let found = values.iter().find(|(name, _)| name == gap);
                text.push_str(&found.unwrap_or_else(|| panic!("nothing for {gap}")).1);
            }
        }
        text
    }
}

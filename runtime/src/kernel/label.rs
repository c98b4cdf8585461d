//! What machine code says of itself, as a global array of text: its spec, and how to launch it. So the
//! wrong file is refused, and a file outlives the version that built it.
//!
//! | Line | Holds | Since format |
//! |---|---|---|
//! | 1 | `carry-chain kernel, format 2` | 1 |
//! | 2 | the entry's name | 1 |
//! | 3, 4 | the threads and the rows of a block | 1 |
//! | 5 | a digit for each operand, 1 if it is shared | 1 |
//! | 6 | the spec | 1 |
//! | 7, 8 | the bytes of dynamic shared memory, and of scratch memory, for a block | 2 |

use super::program::Geometry;
use crate::Error;

const START: &str = "carry-chain kernel, format ";
const FORMAT: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub entry: String,
    pub geometry: Geometry,
    pub shared: Vec<bool>,
    pub spec: String,
}

impl Label {
    /// `ptx`, with this label after it.
    pub fn attach(&self, ptx: &str) -> String {
        let bytes = Vec::from_iter(self.text().bytes().map(|byte| byte.to_string()));
        format!(
            "{ptx}\n.visible .global .b8 {}$label[{}] = {{{}}};\n",
            self.entry,
            bytes.len(),
            bytes.join(",")
        )
    }

    fn text(&self) -> String {
        let Self { entry, spec, .. } = self;
        let Geometry {
            block,
            rows_per_block,
            shared_bytes,
            scratch_bytes_per_block,
        } = self.geometry;
        let shared: String = self
            .shared
            .iter()
            .map(|&shared| if shared { '1' } else { '0' })
            .collect();
        format!(
            "{START}{FORMAT}\n{entry}\n{block}\n{rows_per_block}\n{shared}\n{spec}\n{shared_bytes}\n{scratch_bytes_per_block}\0"
        )
    }

    pub fn find(image: &[u8]) -> Result<Self, Error> {
        let missing = || {
            Error::Load("this machine code has no label: build it with `carry-chain emit` or `ptx_for_binary`".into())
        };
        let start = image
            .windows(START.len())
            .position(|window| window == START.as_bytes());
        let text = &image[start.ok_or_else(missing)? + START.len()..];
        let text = std::ffi::CStr::from_bytes_until_nul(text)
            .map_err(|_| missing())?
            .to_string_lossy();
        let mut lines = text.split('\n');
        match lines.next().and_then(|format| format.parse().ok()) {
            Some(format @ 1..=FORMAT) => Self::read(format, lines).ok_or_else(missing),
            Some(format) => Err(Error::Load(format!(
                "this machine code has format {format}, from a newer carry-chain: update this one, or build it again"
            ))),
            None => Err(missing()),
        }
    }

    fn read<'a>(format: u32, mut lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let entry = lines.next()?.to_owned();
        let mut count = || lines.next()?.parse().ok().filter(|&count| count > 0);
        let mut geometry = Geometry::plain(count()?, count()?);
        let shared = lines.next()?.chars().map(|flag| flag == '1').collect();
        let spec = lines.next()?.to_owned();
        if format >= 2 {
            geometry.shared_bytes = lines.next()?.parse().ok()?;
            geometry.scratch_bytes_per_block = lines.next()?.parse().ok()?;
        }
        Some(Self {
            entry,
            geometry,
            shared,
            spec,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_read_and_a_later_one_is_refused() {
        let mut label = Label {
            entry: "k".into(),
            geometry: Geometry::plain(128, 32),
            shared: vec![false, true],
            spec: "a - b over 1 limb".into(),
        };
        let first = b"\x7fcarry-chain kernel, format 1\nk\n128\n32\n01\na - b over 1 limb\0\n9";
        assert_eq!(Label::find(first).unwrap(), label);

        label.geometry.shared_bytes = 60_000;
        label.geometry.scratch_bytes_per_block = 1 << 20;
        assert_eq!(Label::find(label.text().as_bytes()).unwrap(), label);
        let later = Label::find(label.text().replace("format 2", "format 3").as_bytes());
        assert!(later.unwrap_err().to_string().contains("newer carry-chain"));
    }
}

//! Colors that readers with any kind of color blindness can tell apart.

/// Red, green, blue and opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color(pub [u8; 4]);

/// Okabe and Ito's palette, with Paul Tol's wine in place of black.
const SERIES: [u32; 8] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442, 0x882255];
/// Cynthia Brewer's yellow, green and blue, which darkens steadily and so survives print in gray.
const RAMP: [u32; 8] = [0xedf8b1, 0xc7e9b4, 0x7fcdbb, 0x41b6c4, 0x1d91c0, 0x225ea8, 0x253494, 0x081d58];

impl Color {
    /// Text and reference lines.
    pub const INK: Self = Self::hex(0x222222);
    /// Axes and lesser text.
    pub const MUTED: Self = Self::hex(0x666666);
    /// Grid lines.
    pub const GRID: Self = Self::hex(0xe6e6e6);
    /// The background.
    pub const PAPER: Self = Self::hex(0xffffff);
    /// Whatever has no color of its own.
    pub const OTHER: Self = Self::hex(0xb8bcc2);
    /// How many series have colors of their own.
    pub const DISTINCT: usize = SERIES.len();

    /// The opaque color `0xrrggbb`.
    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    /// The color of a series; they repeat after [`Color::DISTINCT`].
    pub const fn series(index: usize) -> Self {
        Self::hex(SERIES[index % SERIES.len()])
    }

    /// From light at 0 to dark at 1.
    pub fn ramp(share: f64) -> Self {
        let place = share.clamp(0.0, 1.0) as f32 * (RAMP.len() - 1) as f32;
        let below = (place as usize).min(RAMP.len() - 2);
        Self::hex(RAMP[below]).mix(Self::hex(RAMP[below + 1]), place - below as f32)
    }

    /// The same color at this opacity, from 0 to 1.
    pub fn faded(self, opacity: f32) -> Self {
        let [red, green, blue, _] = self.0;
        Self([red, green, blue, (opacity * 255.0).round() as u8])
    }

    /// This `share` of the way to `other`.
    pub fn mix(self, other: Self, share: f32) -> Self {
        let part = |at: usize| f32::from(self.0[at]) * (1.0 - share) + f32::from(other.0[at]) * share;
        Self(std::array::from_fn(|at| part(at).round() as u8))
    }

    pub(crate) fn opacity(self) -> f32 {
        f32::from(self.0[3]) / 255.0
    }

    /// Text that can be read on this color. It is neither ink nor paper, which a dark page swaps.
    pub(crate) fn lettering(self) -> Self {
        let [red, green, blue, _] = Self::PAPER.mix(self, self.opacity()).0.map(f32::from);
        Self::hex(if 0.299 * red + 0.587 * green + 0.114 * blue > 128.0 { 0x111111 } else { 0xfefefe })
    }

    /// As `#rrggbb`.
    pub(crate) fn css(self) -> String {
        format!("#{:02x}{:02x}{:02x}", self.0[0], self.0[1], self.0[2])
    }
}

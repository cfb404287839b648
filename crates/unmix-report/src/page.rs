//! The frame of a page: its heading, and sections of cards that hold figures.

use askama::Template;

use crate::Figure;
use crate::text::shorten;

/// A whole report. Its `Display` is the HTML.
#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page {
    /// What was done, such as "Factor analysis".
    pub method: String,
    /// What it was done to.
    pub title: String,
    /// A line about the data.
    pub subtitle: String,
    /// The figures to read first.
    pub facts: Vec<Fact>,
    /// What deserves a look before the result is trusted.
    pub warnings: Vec<String>,
    /// Those without cards are left out.
    pub sections: Vec<Section>,
    /// How the page was made.
    pub footer: String,
}

impl Page {
    const MAX_WARNINGS: usize = 20;

    fn filled_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.cards.is_empty())
    }
}

/// One headline figure.
pub struct Fact {
    label: String,
    value: String,
    remark: String,
}

impl Fact {
    /// A `value` under its `label`.
    pub fn new(label: impl Into<String>, value: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), remark: String::new() }
    }

    /// Adds small print.
    #[must_use]
    pub fn remark(self, remark: impl Into<String>) -> Self {
        Self { remark: remark.into(), ..self }
    }
}

/// How many cards share a line. All give way to a narrow screen.
#[derive(Clone, Copy)]
pub enum Layout {
    /// Five to ten small pictures.
    Tiles,
    /// About four.
    Cards,
    /// Two or three.
    Charts,
    /// The first on the left, and the others one above another on the right.
    Beside,
    /// One, whose figures stand side by side.
    Strips,
}

/// Cards under a heading.
pub struct Section {
    title: String,
    notes: Vec<String>,
    layout: Layout,
    cards: Vec<Card>,
}

impl Section {
    /// A section with these `cards`.
    pub fn new(title: &str, layout: Layout, cards: impl IntoIterator<Item = Card>) -> Self {
        Self { title: title.into(), notes: Vec::new(), layout, cards: cards.into_iter().collect() }
    }

    /// Adds a sentence, or `None`, on how to read them.
    #[must_use]
    pub fn note(mut self, note: impl Into<Option<String>>) -> Self {
        self.notes.extend(note.into());
        self
    }

    /// Puts a `card` before the others.
    pub(crate) fn led_by(mut self, card: Option<Card>) -> Self {
        self.cards.splice(..0, card);
        self
    }

    pub(crate) fn followed_by(mut self, card: Option<Card>) -> Self {
        self.cards.extend(card);
        self
    }

    fn class(&self) -> &'static str {
        match self.layout {
            Layout::Tiles => "tiles",
            Layout::Cards => "cards",
            Layout::Charts => "charts",
            Layout::Beside => "beside",
            Layout::Strips => "strips",
        }
    }
}

/// Figures under a caption.
#[must_use]
pub struct Card {
    title: String,
    detail: String,
    figures: Vec<Figure>,
    footnote: String,
    is_wide: bool,
}

impl Card {
    /// A card with one `figure`.
    pub fn new(title: &str, figure: impl Into<Figure>) -> Self {
        let (title, figures) = (shorten(title), vec![figure.into()]);
        Self { title, detail: String::new(), figures, footnote: String::new(), is_wide: false }
    }

    /// Adds small print to the caption.
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// Adds small print below the figures.
    pub fn footnote(self, footnote: impl Into<String>) -> Self {
        Self { footnote: footnote.into(), ..self }
    }

    /// Gives it a line of its own.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub(crate) fn and(mut self, figure: impl Into<Figure>) -> Self {
        self.figures.push(figure.into());
        self
    }
}

//! Charts as vector PDF, with their fonts embedded.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use usvg::fontdb::{Database, Family, ID, Query, Source};
use usvg::{FontResolver, Options, Tree};

use crate::base::error::{Error, Result};
use crate::base::prose::quoted;

/// Tried first for what the built-in font lacks, as other fonts of East Asia draw some characters in their Japanese form.
const CHINESE_FONTS: [&str; 4] = ["Noto Sans CJK SC", "WenQuanYi Micro Hei", "PingFang SC", "Microsoft YaHei"];
/// The resolution at which usvg reads millimetres.
const DOTS_AN_INCH: f32 = 96.0;

pub struct PdfMaker {
    options: Options<'static>,
    /// The letters that no font had.
    lacking: Arc<Mutex<BTreeSet<char>>>,
}

impl PdfMaker {
    /// The text is in a built-in font. The server's own fonts draw the scripts that it lacks.
    pub fn new() -> Self {
        let mut fonts = Database::new();
        let [regular, bold] = [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold()]
            .map(|font| fonts.load_font_source(Source::Binary(Arc::new(font))).first().copied());
        fonts.load_system_fonts();
        let chinese = fonts.query(&Query { families: &CHINESE_FONTS.map(Family::Name), ..Query::default() });
        let lacking = Arc::new(Mutex::new(BTreeSet::new()));
        let noted = lacking.clone();
        let any_font = FontResolver::default_fallback_selector();
        let select_fallback = move |letter: char, tried: &[ID], fonts: &mut Arc<Database>| {
            let found = chinese.filter(|id| !tried.contains(id)).or_else(|| any_font(letter, tried, fonts));
            noted.lock().unwrap_or_else(PoisonError::into_inner).extend(found.is_none().then_some(letter));
            found
        };
        let font_resolver = FontResolver {
            select_font: Box::new(move |font, _| if font.weight() > 400 { bold } else { regular }),
            select_fallback: Box::new(select_fallback),
        };
        Self {
            options: Options { fontdb: Arc::new(fonts), font_resolver, dpi: DOTS_AN_INCH, ..Options::default() },
            lacking,
        }
    }

    pub fn convert(&self, svg: &str) -> Result<Vec<u8>> {
        let tree = Tree::from_str(svg, &self.options).map_err(Error::internal)?;
        svg2pdf::to_pdf(&tree, svg2pdf::ConversionOptions::default(), svg2pdf::PageOptions { dpi: DOTS_AN_INCH })
            .map_err(Error::internal)
    }

    pub fn warning(&self) -> Option<String> {
        let lacking = String::from_iter(self.lacking.lock().unwrap_or_else(PoisonError::into_inner).iter());
        (!lacking.is_empty()).then(|| {
            format!(
                "The server has no font for {}, so some PDF charts show boxes. Install one there, such as Noto Sans CJK, and \
                 make the files again. The SVG charts use the fonts of whoever opens them.",
                quoted(&lacking)
            )
        })
    }
}

//! Answers as one of a few numbered categories, which is how the quality board compares raters.

use super::{Answer, Choice, QuestionKind, ScreenChoice, Side};

impl QuestionKind {
    /// How many different answers there are, if they are few.
    pub fn category_count(&self) -> Option<usize> {
        match self {
            Self::Preference { ties, .. } => Some(2 + usize::from(*ties)),
            Self::Scale { min, max, .. } => Some(max.abs_diff(*min) as usize + 1),
            Self::YesNo => Some(2),
            Self::Choice { multiple, options } => (!multiple).then_some(options.len()),
            Self::Checklist | Self::Text => None,
        }
    }

    /// The answer's place among the options, from 0, on a screen that has `shown_first` first.
    pub fn category(&self, answer: &Answer, shown_first: Side) -> Option<usize> {
        let last = self.category_count()? - 1;
        let place = match answer {
            Answer::Preference(choice, _) => place_on_screen(*choice, shown_first, last),
            Answer::Scale(point) => point.abs_diff(self.lowest_point()?) as usize,
            Answer::YesNo(yes) => usize::from(*yes),
            Answer::Chosen(ids) => self.options().iter().position(|option| ids.contains(&option.id))?,
            Answer::Checklist(_) | Answer::Text(_) | Answer::Unparsed => return None,
        };
        // An expected answer may date from before the question was changed.
        (place <= last).then_some(place)
    }

    fn lowest_point(&self) -> Option<i32> {
        match self {
            Self::Scale { min, .. } => Some(*min),
            Self::Preference { .. } | Self::YesNo | Self::Checklist | Self::Choice { .. } | Self::Text => None,
        }
    }
}

fn place_on_screen(choice: Choice, shown_first: Side, last: usize) -> usize {
    match choice.on_screen(shown_first) {
        ScreenChoice::First => 0,
        ScreenChoice::Tie => 1,
        ScreenChoice::Second => last,
    }
}

//! The people's answers to one question, indexed by unit.

/// One rater's answer on one unit: an item, or one criterion of an item's checklist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodedRating {
    /// The unit's dialogue.
    pub cluster: usize,
    /// Unique across dialogues. It is also the unit's index in a judge's slice of verdicts.
    pub unit: usize,
    pub rater: usize,
    /// The answer's place among the question's categories, from 0.
    pub category: usize,
}

/// A [`CodedRating`] in half the room.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedRating {
    cluster: u32,
    unit: u32,
    rater: u32,
    category: u32,
}

impl PackedRating {
    fn new(CodedRating { cluster, unit, rater, category }: CodedRating) -> Self {
        let narrow = |n| u32::try_from(n).expect("a rating's numbers fit 32 bits");
        Self { cluster: narrow(cluster), unit: narrow(unit), rater: narrow(rater), category: narrow(category) }
    }

    pub fn get(self) -> CodedRating {
        let Self { cluster, unit, rater, category } = self;
        CodedRating {
            cluster: cluster as usize,
            unit: unit as usize,
            rater: rater as usize,
            category: category as usize,
        }
    }
}

/// The ratings of one question. Build it once, and use it for agreement and for every judge.
#[derive(Clone, Debug)]
pub struct Ratings {
    categories: usize,
    /// Sorted by cluster, unit and rater.
    ratings: Vec<PackedRating>,
    /// Where each unit starts in `ratings`, and then where the last one ends.
    starts: Vec<usize>,
    /// For each unit, its ratings in each category.
    counts: Vec<f64>,
}

/// A unit with at least one rating.
#[derive(Clone, Copy)]
pub(super) struct RatedUnit<'a> {
    pub ratings: &'a [PackedRating],
    pub counts: &'a [f64],
}

impl<'a> RatedUnit<'a> {
    pub fn cluster(&self) -> usize {
        self.ratings[0].get().cluster
    }

    pub fn size(&self) -> f64 {
        self.ratings.len() as f64
    }

    pub fn is_pairable(&self) -> bool {
        self.ratings.len() >= 2
    }

    /// The categories that were chosen, each with its count.
    pub fn chosen(&self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        self.counts.iter().copied().enumerate().filter(|&(_, count)| count > 0.0)
    }
}

impl Ratings {
    /// `categories` is the number that the question offers, used or not. Of several ratings by
    /// one rater on one unit, the first counts.
    ///
    /// # Panics
    ///
    /// If a rating's category is not below `categories`, or any of its numbers needs over 32 bits.
    pub fn new(categories: usize, ratings: impl IntoIterator<Item = CodedRating>) -> Self {
        let mut ratings: Vec<PackedRating> = ratings.into_iter().map(PackedRating::new).collect();
        let key = |rating: &PackedRating| (rating.cluster, rating.unit, rating.rater);
        ratings.sort_by_key(key);
        ratings.dedup_by_key(|rating| key(rating));
        let mut starts = vec![0];
        let mut counts = Vec::new();
        for unit in ratings.chunk_by(|x, y| x.cluster == y.cluster && x.unit == y.unit) {
            let offset = counts.len();
            counts.resize(offset + categories, 0.0);
            for rating in unit.iter().map(|rating| rating.get()) {
                assert!(rating.category < categories, "{rating:?} is outside {categories} categories");
                counts[offset + rating.category] += 1.0;
            }
            starts.push(starts[starts.len() - 1] + unit.len());
        }
        Self { categories, ratings, starts, counts }
    }

    /// These ratings and a mirrored copy of every unit, which stays in its dialogue.
    pub fn symmetrised(&self) -> Self {
        let offset = self.ratings.iter().map(|rating| rating.get().unit + 1).max().unwrap_or(0);
        let mirror = |rating: CodedRating| CodedRating {
            unit: rating.unit + offset,
            category: self.categories - 1 - rating.category,
            ..rating
        };
        let doubled = self.ratings.chunk_by(|x, y| x.get().cluster == y.get().cluster).flat_map(|cluster| {
            let original = cluster.iter().map(|rating| rating.get());
            original.clone().chain(original.map(mirror))
        });
        Self::new(self.categories, doubled)
    }

    /// Whether one answer makes up over 90% of the ratings, which deserves a warning.
    pub fn is_lopsided(&self) -> bool {
        self.commonest().is_some_and(|(_, share)| share > 0.9)
    }

    /// The category that was chosen most, and its share of the ratings.
    pub fn commonest(&self) -> Option<(usize, f64)> {
        let mut totals = vec![0_u32; self.categories];
        for rating in &self.ratings {
            totals[rating.get().category] += 1;
        }
        let (category, total) = totals.into_iter().enumerate().max_by_key(|(_, total)| *total)?;
        (total > 0).then(|| (category, f64::from(total) / self.ratings.len() as f64))
    }

    pub(super) fn categories(&self) -> usize {
        self.categories
    }

    /// The units, with each cluster's together.
    pub(super) fn units(&self) -> impl Iterator<Item = RatedUnit<'_>> + Clone {
        // With no categories there are no units either, but a chunk may not be empty.
        let counts = self.counts.chunks_exact(self.categories.max(1));
        self.starts
            .windows(2)
            .zip(counts)
            .map(|(ends, counts)| RatedUnit { ratings: &self.ratings[ends[0]..ends[1]], counts })
    }
}

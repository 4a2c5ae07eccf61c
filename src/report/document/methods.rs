//! A methods paragraph, from the study's own settings and counts.

use super::answers::stated;
use super::{Asked, Block, Section, Writer, distinct, listed};
use crate::base::prose::{count, number};
use crate::report::ENSEMBLE;
use crate::report::measure::Measure;
use crate::study::{ItemShape, Question};

impl Writer<'_> {
    pub fn methods(&self) -> Section {
        let scored = self.questions.iter().filter(|q| q.of.scores.values().any(|scores| !scores.systems.is_empty()));
        let mut sentences = [self.design(), self.rating(), self.judging()].concat();
        let block = if self.report.counts.ratings == 0 && self.judge_names().is_empty() {
            Block::Text("The methods paragraph is written once there are ratings or verdicts.".into())
        } else {
            sentences.extend(distinct(scored.map(|question| question.of.terms.scoring.to_owned())));
            sentences.push(format!(
                "Unless stated otherwise, 95% intervals are clustered by dialogue: a leave-one-dialogue-out jackknife for \
                 coefficients, means and differences{}. They treat the raters as fixed. The analysis used blindpair {}.",
                match self.report.definition.item_shape() { ItemShape::Pair => ", Wilson’s interval on the effective sample size for rates, and a sandwich estimator for Elo", ItemShape::Single => "" },
                env!("CARGO_PKG_VERSION")
            ));
            Block::Passage(sentences.join(" "))
        };
        let rest = "It cannot know who the raters were, how they were recruited and paid, or who approved the study. Add those, and how any imported ratings were collected.";
        let aside = matches!(block, Block::Passage(_)).then(|| Block::Aside(rest.into()));
        Section {
            id: "methods",
            title: "Methods, ready to paste".into(),
            blocks: [block].into_iter().chain(aside).collect(),
        }
    }

    fn judge_names(&self) -> Vec<&str> {
        distinct(
            self.questions
                .iter()
                .flat_map(|q| q.of.judges.iter().map(|(name, _)| name))
                .filter(|name| *name != ENSEMBLE),
        )
    }

    fn design(&self) -> Vec<String> {
        let report = self.report;
        let all = &self.report.coverage.all;
        let mut sentences = Vec::new();
        sentences.extend(report.synthetic.then(|| "The data are synthetic.".to_owned()));
        sentences.extend(report.selection.in_words().map(|only| format!("{only} were analysed.")));
        let item = match report.definition.item_shape() {
            ItemShape::Pair => "two replies to one dialogue",
            ItemShape::Single => "one reply to a dialogue",
        };
        sentences.push(format!(
            "The study had {} from {}, an item being {item}.",
            count(all.planned + all.judges_only, "item"),
            count(report.coverage.systems.len(), "system")
        ));
        if all.judges_only > 0 {
            sentences.push(format!("Of these, {} were set for human raters.", number(all.planned)));
        }
        let asked: Vec<&Question> = report.definition.questions.iter().filter(|question| !question.is_text()).collect();
        let forms = distinct(asked.iter().map(|question| form(question))).into_iter().map(|shared| {
            let alike = asked.iter().filter(|question| form(question) == shared);
            format!(
                "{} ({shared})",
                listed(&alike.map(|question| format!("“{}”", question.prompt)).collect::<Vec<_>>())
            )
        });
        let verb = if asked.len() == 1 { "question was" } else { "questions were" };
        sentences.push(format!("The {verb} {}.", forms.collect::<Vec<_>>().join("; ")));
        sentences
    }

    fn rating(&self) -> Vec<String> {
        let report = self.report;
        let counts = self.report.counts;
        let all = &self.report.coverage.all;
        if counts.ratings == 0 {
            return vec!["No human ratings were analysed.".into()];
        }
        let mut sentences = vec![format!(
            "In all, {} gave {} of {} in {}, against a target of {} an item{}.",
            count(counts.raters, "rater"),
            count(counts.ratings, "rating"),
            count(counts.items, "item"),
            count(counts.dialogues, "dialogue"),
            report.settings.ratings_per_item,
            if all.under_k + all.over_k == 0 || !report.selection.has_every_rater() {
                String::new()
            } else {
                format!(" ({} fell short of it and {} exceeded it)", number(all.under_k), number(all.over_k))
            }
        )];
        let order = match report.definition.item_shape() {
            ItemShape::Pair => ", and the order of the two replies was randomised and balanced within each item",
            ItemShape::Single => "",
        };
        sentences.push(match (report.imported, counts.ratings - report.imported) {
            (0, _) => format!("Raters gave consent and were not told which system wrote a reply{order}."),
            (_, 0) => "All ratings were imported from files.".to_owned(),
            (imported, own) => format!(
                "Of the ratings, {} were imported from files. For the other {}, raters gave consent and were not told which system wrote a reply{order}.",
                number(imported),
                number(own)
            ),
        });
        if all.skips + all.retired > 0 {
            sentences.push(format!(
                "We treated {} and {} as missing.",
                count(all.skips, "skip"),
                count(all.retired, "retired item")
            ));
        }
        if let Some(excluded) = &report.exclusions {
            sentences.push(format!(
                "We excluded {}, with {}.",
                count(excluded.raters, "further rater"),
                count(excluded.ratings, "rating")
            ));
        }
        let Asked { of, .. } = self.lead;
        if of.agreement.get(&of.terms.agreement).is_some_and(|alpha| alpha.value().is_some()) {
            let level = if of.terms.agreement == Measure::AlphaOrdinal { "ordinal" } else { "nominal" };
            let symmetrised = of.agreement.contains_key(&Measure::AlphaNominalSym).then(|| {
                format!(
                    ", or {} when symmetrised over which reply is listed first",
                    stated(&of.agreement, Measure::AlphaNominalSym)
                )
            });
            sentences.push(format!(
                "On “{}”, Krippendorff’s {level} α was {}{}.",
                of.prompt,
                stated(&of.agreement, of.terms.agreement),
                symmetrised.unwrap_or_default()
            ));
        }
        sentences
    }

    fn judging(&self) -> Vec<String> {
        let names = self.judge_names();
        let settings = &self.report.settings;
        if names.is_empty() {
            return Vec::new();
        }
        let judges = || self.questions.iter().flat_map(|question| question.of.judges.values());
        let mut sentences = vec![format!(
            "We analysed {} by {} ({}), of which {} could not be parsed and counted as missing.",
            count(
                self.questions
                    .iter()
                    .flat_map(|q| q.of.judges.iter())
                    .filter(|own| own.0 != ENSEMBLE)
                    .map(|own| own.1.verdicts)
                    .sum::<usize>(),
                "answer"
            ),
            count(names.len(), "automatic judge"),
            listed(&names),
            number(judges().map(|judge| judge.unparsed).sum::<usize>())
        )];
        let skipping = self
            .report
            .definition
            .judges
            .iter()
            .filter(|(name, own)| !own.skips.is_empty() && names.contains(&name.as_str()));
        let skipping: Vec<_> = skipping.map(|(name, own)| format!("{name} on {}", listed(&own.skips))).collect();
        if !skipping.is_empty() {
            sentences.push(format!("We left out the verdicts of {}.", skipping.join("; ")));
        }
        let mut say = |applies: bool, sentence: String| sentences.extend(applies.then_some(sentence));
        say(
            judges().any(|judge| judge.biases.bases.get(&Measure::OrderConsistency).is_some_and(|n| *n > 0)),
            "Where a judge saw both orders and its answers differed, they counted as a tie.".into(),
        );
        let rule = match self.report.definition.item_shape() {
            ItemShape::Pair => "the sign of their mean answer",
            ItemShape::Single => "their lower median on a scale, and otherwise their majority",
        };
        say(
            !settings.ensemble.is_empty(),
            format!("An ensemble of {} took {rule}.", count(settings.ensemble.len(), "judge")),
        );
        say(
            judges().any(|judge| judge.matched_items > 0),
            "Judge–rater agreement was compared with rater–rater agreement on the same items, those with a verdict and at least two ratings.".into(),
        );
        say(
            judges().any(|judge| judge.alt_passes.is_some()),
            format!(
                "We ran the alternative annotator test (Calderon, Reichart and Dror) with ε = {}.",
                settings.alt_test_epsilon
            ),
        );
        say(
            judges().any(|judge| judge.bands.values().any(|banded| banded.band.is_some())),
            format!(
                "On scales, judges were compared with the raters’ mean by ICC(3,1) and ICC(2,1), over items and over systems’ means; \
                 intervals over systems are percentiles of {} resamples of systems (seed {}), without those outside 0 to 1.",
                number(settings.bootstrap_resamples),
                settings.bootstrap_seed
            ),
        );
        sentences
    }
}

/// How a question is answered.
fn form(question: &Question) -> String {
    let form = question.kind.in_methods();
    if question.judges_only { format!("{form}, for judges only") } else { form }
}

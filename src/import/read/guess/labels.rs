//! The roles of the columns in a file of ratings or verdicts.

use super::Guesser;
use super::names::{self, ANSWERS, JUDGES, ONE_HOT, RATERS, among};
use crate::import::ImportKind;
use crate::import::read::datasets::DatasetFormat;
use crate::import::read::roles::ColumnRole;
use crate::import::read::table::column_key;
use crate::import::read::values::Look;
use crate::study::ItemShape;

const STATUSES: &str = "status assignment_status distribution_channel was_cancelled example_very_unclear";

impl Guesser<'_> {
    pub(super) fn for_labels(&mut self) {
        let has_answer_column = self.has(&ColumnRole::Answer) || self.free("answer").is_some();
        if !has_answer_column {
            self.assign_question_columns();
            self.assign_option_columns();
            self.assign_inner_question_columns();
        }
        self.assign_named_for_labels();
        self.assign_judge_or_rater();
        self.name_objects_of_answers();
        if !self.has(&ColumnRole::Item) {
            self.assign(&ColumnRole::Reply, "reply response output completion");
            if !self.has(&ColumnRole::Dialogue) {
                self.assign_conversation();
            }
        }
        let unsettled = self.assign_annotator_columns();
        for n in self.all() {
            if unsettled.contains(&n) {
                self.doubts[n] = Some(self.annotator_hint(n));
            } else if self.roles[n].is_none() {
                self.roles[n] = Some(ColumnRole::Ignore);
                if !has_answer_column {
                    self.doubts[n] = self.misspelt_question_warning(n).or_else(|| self.later_turn_warning(n));
                }
            }
        }
    }

    fn is_rated(&self, role: &ColumnRole) -> bool {
        matches!(role, ColumnRole::AnswerTo(id) if !self.context.text_questions.contains(id))
    }

    fn has_a_column_a_question(&self) -> bool {
        self.roles.iter().flatten().any(|role| self.is_rated(role) || matches!(role, ColumnRole::Ticks(_)))
    }

    /// Gives a role to each column that is named after one of the study's questions.
    fn assign_question_columns(&mut self) {
        for n in self.all() {
            if let Some(role) = names::question_role(&self.columns[n].key, self.context)
                && self.is_open(n)
                && !(self.looks[n].is_container() && self.is_rated(&role))
            {
                self.give(&role, Some(n));
            }
        }
    }

    /// The role of a path that ends in a question's name, as `scores.warmth` and `warmth.score` do.
    fn inner_question_role(&self, n: usize) -> Option<ColumnRole> {
        let mut steps = self.columns[n].key.rsplit('.');
        let (last, before) = steps.next().zip(steps.next()).filter(|_| !self.looks[n].is_container())?;
        let is_its_value = last == "value" || among(ANSWERS, last);
        let question = || names::question_named(before, self.context).filter(|_| is_its_value);
        names::question_role(last, self.context).or_else(|| question().map(ColumnRole::AnswerTo))
    }

    fn assign_inner_question_columns(&mut self) {
        let has_plain_answer =
            ANSWERS.split(' ').filter_map(|name| self.free(name)).any(|n| self.columns[n].depth() == 0);
        if has_plain_answer && !self.has_a_column_a_question() {
            return;
        }
        let outer: Vec<ColumnRole> =
            self.all().filter(|&n| self.columns[n].depth() == 0).filter_map(|n| self.roles[n].clone()).collect();
        for n in self.all() {
            if self.is_open(n) {
                self.roles[n] = self.inner_question_role(n).filter(|role| !outer.contains(role));
            }
        }
    }

    /// Where several objects hold answers to one question, each is about another system, or else by another judge.
    fn name_objects_of_answers(&mut self) {
        let inner: Vec<(usize, ColumnRole)> =
            self.all().filter_map(|n| self.ancestors(n).last().zip(self.inner_question_role(n))).collect();
        let has_a_rival = |(object, role): &&(usize, ColumnRole)| inner.iter().any(|(o, r)| o != object && r == role);
        let mut objects: Vec<usize> = inner.iter().filter(has_a_rival).map(|(object, _)| *object).collect();
        objects.sort_unstable();
        objects.dedup();
        let options = &self.context.options;
        let names_its_reply = self.context.shape == ItemShape::Pair
            || options.system.is_some()
            || [ColumnRole::Item, ColumnRole::System, ColumnRole::ReplyId].iter().any(|role| self.has(role));
        let names_who_answers = options.by.is_some() || self.has(&ColumnRole::Judge) || self.has(&ColumnRole::Rater);
        for &n in &objects {
            let words = |n: usize| self.columns[n].key.split('_');
            let is_in_all = |word: &&str| objects.iter().all(|&other| words(other).any(|own| own == *word));
            let name = words(n).filter(|word| !is_in_all(word)).collect::<Vec<_>>().join("-");
            if name.is_empty() || self.roles[n].is_some() {
                continue;
            }
            self.roles[n] = match (names_its_reply, names_who_answers) {
                (false, _) => Some(ColumnRole::AnswersOn(name)),
                (true, false) => Some(ColumnRole::AnswersBy(name)),
                (true, true) => None,
            };
        }
    }

    fn assign_named_for_labels(&mut self) {
        let is_wide = self.has_a_column_a_question();
        let question_is_the_prompt =
            self.free("question").is_some_and(|n| self.looks[n] == Look::Sentences) && self.free("item").is_none();
        self.assign_named(|role| match role {
            ColumnRole::Answer => false,
            ColumnRole::Strength => !is_wide,
            ColumnRole::Question => !is_wide && !question_is_the_prompt,
            role => !role.is_of_items(),
        });
        if !is_wide {
            self.assign_answer();
        }
    }

    fn assign_answer(&mut self) {
        // An inner object that names a question has the answer too, as Label Studio's `from_name` and `value`.
        if let Some(question) = self.find(&ColumnRole::Question).filter(|&n| self.columns[n].parent.is_some()) {
            let is_beside = |&n: &usize| self.columns[n].parent == self.columns[question].parent && self.is_open(n);
            let value = self.all().filter(is_beside).find(|&n| self.columns[n].leaf() == "value");
            self.give(&ColumnRole::Answer, value);
        }
        self.assign(&ColumnRole::Answer, ANSWERS);
        let has_both_sides =
            ONE_HOT[..2].iter().all(|(role, names)| self.has(role) || self.first_free(names).is_some());
        if has_both_sides && !self.has(&ColumnRole::Answer) {
            ONE_HOT.iter().for_each(|(role, names)| self.assign(role, names));
        }
    }

    fn assign_judge_or_rater(&mut self) {
        let (role, names) = match (self.context.kind, self.dataset) {
            (ImportKind::Verdicts, _) => (ColumnRole::Judge, JUDGES),
            // Arena calls its voters judges. Elsewhere a judge is a model, and must not pass for a person.
            (_, DatasetFormat::Arena) => (ColumnRole::Rater, "judge"),
            _ => (ColumnRole::Rater, RATERS),
        };
        let is_given = self.context.options.by.is_some();
        self.give(&role, self.first_free(names).filter(|&n| !is_given || self.columns[n].depth() == 0));
        if role == ColumnRole::Judge {
            return;
        }
        // With no name for a person, one sitting stands for one.
        let sitting = match self.dataset {
            DatasetFormat::Arena => self.free("evaluation_session_id"),
            DatasetFormat::Qualtrics => self.find(&ColumnRole::ReplyId).filter(|&n| !self.is_mapped(n)),
            _ => None,
        };
        self.give(&ColumnRole::Rater, sitting.filter(|_| !is_given));
        self.assign(&ColumnRole::Group, "rater_group group");
        let rejection = self.free("approve").map(|_| "reject");
        for name in STATUSES.split(' ').chain(rejection) {
            if let Some(n) = self.free(name) {
                self.roles[n] = Some(ColumnRole::Status);
            }
        }
    }

    /// The warning for an ignored column whose name is close to that of a question with no column.
    fn misspelt_question_warning(&self, n: usize) -> Option<String> {
        let column = &self.columns[n];
        let is_unanswered = |id: &&String| !self.has(&ColumnRole::AnswerTo((*id).clone()));
        let is_alike = |id: &&String| strsim::jaro_winkler(&column_key(id), column.leaf()) > 0.9;
        let id = self.context.questions.iter().filter(is_unanswered).find(is_alike)?;
        let why = format!("This column is not imported. If it answers `{id}`, say so");
        Some(format!("{why} (`--map '{}=answer:{id}'`).", column.name))
    }

    fn later_turn_warning(&self, n: usize) -> Option<String> {
        let is_later = self.values.of(n).iter().any(|cell| cell.text().trim().parse::<f64>().is_ok_and(|n| n > 1.0));
        (self.columns[n].key == "turn" && is_later && !self.has(&ColumnRole::Item)).then(|| {
            "This column is not imported. If turn 2 of `d1` is the dialogue `d1-turn2`, say that it is the turn's \
             number (`--map turn=turn`)."
                .into()
        })
    }
}

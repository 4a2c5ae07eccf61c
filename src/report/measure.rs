//! Every figure's key in JSON, its label for people, and how its number is written.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::stats::Figure;

/// Figures by what they measure, in the order of [`Measure`].
pub type Figures = BTreeMap<Measure, Figure>;

/// How a figure's number is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    /// From 0 to 1, written in percent.
    Share,
    /// A difference of shares, written in percentage points.
    Points,
    Decimal,
    Signed,
    Elo,
    /// From 0 to 100.
    Score,
    /// Differences of Elo, and of scores.
    EloGap,
    ScoreGap,
}

macro_rules! measures {
    ($($name:ident = $key:literal, $label:literal, $notation:ident;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum Measure {
            $(#[serde(rename = $key)] $name),+
        }

        impl Measure {
            pub fn label(self) -> &'static str {
                match self { $(Self::$name => $label),+ }
            }

            pub fn notation(self) -> Notation {
                match self { $(Self::$name => Notation::$notation),+ }
            }
        }
    };
}

measures! {
    PercentAgreement = "percent_agreement", "Agreement", Share;
    AlphaNominal = "alpha_nominal", "Krippendorff’s α", Decimal;
    AlphaMasi = "alpha_masi", "MASI α", Decimal;
    AlphaNominalSym = "alpha_nominal_sym", "Symmetrised α", Decimal;
    AlphaOrdinal = "alpha_ordinal", "Ordinal α", Decimal;
    AlphaInterval = "alpha_interval", "Interval α", Decimal;
    FleissKappa = "fleiss_kappa", "Fleiss’s κ", Decimal;
    GwetAc1 = "gwet_ac1", "Gwet’s AC1", Decimal;
    GwetAc2 = "gwet_ac2_quadratic", "Gwet’s AC2", Decimal;
    AlphaStrength = "alpha_strength", "α with strength", Decimal;
    Icc21 = "icc_2_1", "ICC(2,1)", Decimal;
    Icc31 = "icc_3_1", "ICC(3,1)", Decimal;
    Icc2k = "icc_2_k", "ICC(2,k)", Decimal;
    Icc11 = "icc_1_1", "ICC(1,1)", Decimal;
    Icc1k = "icc_1_k", "ICC(1,k)", Decimal;
    IccK0 = "icc_k0", "Its k", Decimal;
    Kappa = "kappa", "Cohen’s κ", Decimal;
    KappaQuadratic = "kappa_quadratic", "Quadratic κ", Decimal;

    HhMatched = "hh_matched", "Rater with rater", Share;
    JhMatched = "jh_matched", "Judge with rater", Share;
    Gap = "gap", "Gap, in points", Points;
    JhKappa = "jh_kappa", "Judge’s κ", Decimal;
    HhPooled = "hh_pooled", "Rater with rater, pooled", Share;
    JhPooled = "jh_pooled", "Judge with rater, pooled", Share;
    JhKappaPooled = "jh_kappa_pooled", "Judge’s κ, pooled", Decimal;
    HhNoTies = "hh_pooled_no_ties", "Rater with rater, no ties", Share;
    HhKept = "hh_kept", "Rater pairs kept", Share;
    JhNoTies = "jh_pooled_no_ties", "Judge with rater, no ties", Share;
    JhKept = "jh_kept", "Judge pairs kept", Share;
    VsMajority = "vs_majority", "Judge with majority", Share;
    AltWinningRate = "alt_winning_rate", "Winning rate", Share;
    AltAdvantage = "alt_advantage", "Advantage", Share;
    OrderConsistency = "order_consistency", "Same in both orders", Share;
    PositionBias = "position_bias", "Chose the first shown", Share;
    LengthBias = "length_bias", "Chose the longer", Share;
    SelfPreference = "self_preference", "Self-preference, in points", Points;
    Bias = "bias", "Bias", Signed;
    IccConsistency = "icc_consistency", "Consistency, items", Decimal;
    IccAgreement = "icc_agreement", "Agreement, items", Decimal;
    IccConsistencySystems = "icc_consistency_systems", "Consistency, systems", Decimal;
    IccAgreementSystems = "icc_agreement_systems", "Agreement, systems", Decimal;
    KendallTau = "kendall_tau_b", "Kendall’s τ-b", Decimal;
    Spearman = "spearman", "Spearman’s ρ", Decimal;
    F1Micro = "f1_micro", "Micro F1", Share;
    F1Macro = "f1_macro", "Macro F1", Share;
    HhF1Micro = "hh_f1_micro", "Raters’ micro F1", Share;
    HhF1Macro = "hh_f1_macro", "Raters’ macro F1", Share;
    F1Gap = "f1_gap", "Gap in micro F1, in points", Points;
    Overlap = "overlap", "Overlap", Share;
    OverlapChance = "overlap_chance", "By chance", Share;
    OverlapAgreed = "overlap_agreed", "Overlap, same reply chosen", Share;
    OverlapAgreedChance = "overlap_agreed_chance", "By chance, same reply chosen", Share;
    OptionsChosen = "options_chosen", "Options a reply", Decimal;
    Variety = "variety", "Variety", Decimal;

    Elo = "elo", "Elo", Elo;
    EloLengthControlled = "elo_length_controlled", "Elo, length-controlled", Elo;
    EloStrengthWeighted = "elo_strength_weighted", "Elo, strength-weighted", Elo;
    Wins = "wins", "Wins", Share;
    Ties = "ties", "Ties", Share;
    Losses = "losses", "Losses", Share;
    WinRate = "win_rate", "Win rate", Share;
    Mean = "mean", "Mean", Decimal;
    FailureRate = "failure_rate", "Failure rate", Share;
    Spread = "sd", "SD of items", Decimal;
    Overall = "overall", "Score", Score;
    HumanMean = "human_mean", "Humans’ mean", Decimal;
    ModelMean = "model_mean", "Models’ mean", Decimal;
    Difference = "difference", "Difference", Signed;
}

impl Measure {
    /// Its label within a sentence.
    pub fn in_words(self) -> String {
        if self.notation() == Notation::Elo { self.label().to_owned() } else { self.label().to_lowercase() }
    }
}

impl Notation {
    /// How a difference of two such numbers is written.
    pub fn of_a_difference(self) -> Self {
        match self {
            Self::Share | Self::Points => Self::Points,
            Self::Decimal | Self::Signed => Self::Signed,
            Self::Elo | Self::EloGap => Self::EloGap,
            Self::Score | Self::ScoreGap => Self::ScoreGap,
        }
    }

    fn digits(self, value: f64) -> String {
        let (value, places) = match self {
            Self::Share | Self::Points => (100.0 * value, 1),
            Self::Decimal | Self::Signed => (value, 2),
            Self::Elo | Self::EloGap => (value, 0),
            Self::Score | Self::ScoreGap => (value, 1),
        };
        let digits = format!("{:.places$}", value.abs());
        let sign = match self {
            _ if digits.chars().all(|c| c == '0' || c == '.') => "",
            _ if value < 0.0 => "−",
            Self::Points | Self::Signed | Self::EloGap | Self::ScoreGap => "+",
            _ => "",
        };
        format!("{sign}{digits}")
    }

    /// The value as text. It never rounds to "all" or "none" what is not: one
    /// unsafe reply in 500 must still show.
    pub fn write(self, value: f64) -> String {
        let digits = self.digits(value);
        let is_not = |end: f64| (value - end).abs() > 1e-9;
        let digits = match (self, digits.as_str()) {
            (Self::Decimal, "1.00") if value < 1.0 && is_not(1.0) => ">0.99",
            (Self::Share, "100.0") if is_not(1.0) => ">99.9",
            (Self::Share, "0.0") if is_not(0.0) => "<0.1",
            (_, digits) => digits,
        };
        format!("{digits}{}", self.suffix())
    }

    pub fn interval(self, [low, high]: [f64; 2]) -> String {
        // Whether a difference's interval holds 0 must show, however close an end is to it.
        let end = |value: f64| match self.digits(value) {
            digits if self != self.of_a_difference() || value == 0.0 || digits.starts_with(['+', '−']) => digits,
            digits => format!("{}{digits}", if value < 0.0 { '−' } else { '+' }),
        };
        format!("{} to {}{}", end(low), end(high), self.suffix())
    }

    fn suffix(self) -> &'static str {
        if self == Self::Share { "%" } else { "" }
    }
}

#[cfg(test)]
mod tests {
    use super::Notation;

    #[test]
    fn nearly_all_is_not_written_as_all() {
        assert_eq!([0.998, 1.0].map(|mean| Notation::Decimal.write(mean)), [">0.99", "1.00"]);
        assert_eq!([0.0, 0.0001, 0.9999].map(|share| Notation::Share.write(share)), ["0.0%", "<0.1%", ">99.9%"]);
    }

    #[test]
    fn a_number_that_rounds_to_zero_has_no_sign() {
        assert_eq!(
            [-0.0001, 0.0001, -0.052, 0.052].map(|gap| Notation::Points.write(gap)),
            ["0.0", "0.0", "−5.2", "+5.2"]
        );
        assert_eq!(Notation::Share.interval([0.5, 1.0]), "50.0 to 100.0%");
        assert_eq!(Notation::Signed.interval([0.001, 0.13]), "+0.00 to +0.13");
    }
}

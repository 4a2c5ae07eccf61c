//! The report: loads a study's numbers, calls `stats`, and shapes the result once for page, JSON and text.

//! The little dense linear algebra that a fit of some hundred parameters needs.

use std::ops::{Index, IndexMut};

/// A square matrix, indexed as `matrix[row][column]`.
#[derive(Clone)]
pub(super) struct Matrix {
    size: usize,
    cells: Vec<f64>,
}

impl Index<usize> for Matrix {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.cells[row * self.size..][..self.size]
    }
}

impl IndexMut<usize> for Matrix {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.cells[row * self.size..][..self.size]
    }
}

pub(super) fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

impl Matrix {
    pub fn filled(size: usize, value: f64) -> Self {
        Self { size, cells: vec![value; size * size] }
    }

    /// `None` unless this symmetric matrix is safely positive definite.
    pub fn cholesky(mut self) -> Option<Cholesky> {
        for i in 0..self.size {
            for j in 0..=i {
                let rest = self[i][j] - dot(&self[i][..j], &self[j][..j]);
                self[i][j] = if j < i {
                    rest / self[j][j]
                } else if rest > 1e-13 * self[i][i] {
                    rest.sqrt()
                } else {
                    return None;
                };
            }
        }
        Some(Cholesky(self))
    }
}

/// A factorised matrix A, held in the lower triangle.
pub(super) struct Cholesky(Matrix);

impl Cholesky {
    /// Replaces `x` by A⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        let lower = &self.0;
        for i in 0..lower.size {
            x[i] = (x[i] - dot(&lower[i][..i], &x[..i])) / lower[i][i];
        }
        for i in (0..lower.size).rev() {
            x[i] /= lower[i][i];
            let solved = x[i];
            for (x, cell) in x[..i].iter_mut().zip(&lower[i]) {
                *x -= cell * solved;
            }
        }
    }

    /// A⁻¹ M A⁻¹, for a symmetric M.
    pub fn sandwich(&self, mut meat: Matrix) -> Matrix {
        let size = meat.size;
        (0..size).for_each(|row| self.solve(&mut meat[row]));
        for i in 0..size {
            (0..i).for_each(|j| meat.cells.swap(i * size + j, j * size + i));
        }
        (0..size).for_each(|row| self.solve(&mut meat[row]));
        meat
    }
}

use super::Real;
pub fn spmv(row_start: &[i32], column: &[i32], value: &[Real], x: &[Real], y: &mut [Real], _rows: usize) {
    y.iter_mut().enumerate().for_each(|(r, y)| {
        *y = (row_start[r] as usize..row_start[r + 1] as usize)
            .map(|k| value[k] * x[column[k] as usize])
            .sum();
    });
}

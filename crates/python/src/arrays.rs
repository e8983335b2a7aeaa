//! Numbers to and from numpy's arrays.

use pyo3::{buffer::PyBuffer, exceptions::PyBufferError, prelude::*, types::PyByteArray};

/// Bytes that `numpy.frombuffer` reads as 64-bit floats.
pub fn floats(py: Python<'_>, values: impl IntoIterator<Item = f64>) -> Bound<'_, PyByteArray> {
    let mut cells = Vec::new();
    values.into_iter().for_each(|value| cells.push(value.to_ne_bytes()));
    PyByteArray::new(py, cells.as_flattened())
}

/// Lets `write` fill an array of `size` numbers, which the caller has just made and shares with nobody.
pub fn fill<T>(
    array: &Bound<PyAny>,
    size: usize,
    write: impl FnOnce(&mut [f32]) -> PyResult<T>,
) -> PyResult<T> {
    let buffer = PyBuffer::<f32>::get(array)?;
    if buffer.readonly() || !buffer.is_c_contiguous() || buffer.item_count() != size || size == 0 {
        return Err(PyBufferError::new_err("the array does not fit the observation"));
    }
    // SAFETY: the buffer holds `size` aligned floats in a row, may be written, and stays where it is
    // until it is dropped. Nothing else refers to the array meanwhile.
    #[allow(unsafe_code)]
    write(unsafe { std::slice::from_raw_parts_mut(buffer.buf_ptr().cast(), size) })
}

//! Data frames, through Arrow's C stream interface.

use std::{ffi::CStr, sync::Arc};

use arrow_array::{
    RecordBatch, RecordBatchIterator, RecordBatchReader,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
};
use jobtrace::formats::arrow::Schema;
use pyo3::{prelude::*, types::PyCapsule};

use crate::errors::InputError;

const STREAM: &CStr = c"arrow_array_stream";

/// What `__arrow_c_stream__` gives.
pub fn export(py: Python<'_>, batch: RecordBatch) -> PyResult<Bound<'_, PyCapsule>> {
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}

/// The rows of another library's frame, which stay in its memory.
#[pyclass(frozen, from_py_object, module = "jobtrace._native")]
#[derive(Clone)]
pub struct Frame {
    pub schema: Arc<Schema>,
    pub batches: Vec<RecordBatch>,
}

#[pymethods]
impl Frame {
    #[new]
    fn import(capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds a stream. Taking it
        // leaves one behind that is marked as released.
        #[allow(unsafe_code)]
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        // The producer may work on threads that need the GIL.
        let frame = capsule.py().detach(|| {
            let reader = RecordBatchStreamReader::try_new(stream)?;
            let schema = reader.schema();
            reader.collect::<Result<_, _>>().map(|batches| Self { schema, batches })
        });
        frame.map_err(|cause| {
            InputError::new_err(format!(
                "the frame cannot be read ({cause})\nhint: keep to columns of numbers, text, dates and durations"
            ))
        })
    }
}

//! A figure as a Python object.

use std::{path::PathBuf, sync::Arc};

use jobtrace::{Picture, Result, formats::Destination, model::Notes};
use pyo3::prelude::*;

use crate::{errors::checked, keywords::General, values::sentences, work};

const PICTURES: [Picture; 3] = [Picture::Svg, Picture::Png, Picture::Pdf];

enum Content {
    Marks(Box<jobtrace::Figure>),
    /// A figure is pickled as its pictures, in the order of [`PICTURES`].
    Pictures([Vec<u8>; 3]),
}

impl Content {
    fn render(&self, picture: Picture) -> Result<Vec<u8>> {
        match self {
            Self::Marks(figure) => figure.render(picture),
            Self::Pictures(each) => {
                Ok(each[PICTURES.iter().position(|it| *it == picture).unwrap_or(0)].clone())
            }
        }
    }
}

/// A figure, and the notes that go with it.
#[pyclass(frozen, module = "jobtrace._native")]
pub struct Figure {
    content: Arc<Content>,
    #[pyo3(get)]
    notes: Vec<String>,
    inputs: Vec<PathBuf>,
}

impl Figure {
    pub fn new(figure: jobtrace::Figure, notes: &Notes, inputs: Vec<PathBuf>) -> Self {
        Self { content: Arc::new(Content::Marks(Box::new(figure))), notes: sentences(notes), inputs }
    }
}

/// A figure's pictures, notes and inputs.
type Pickled<'a> = (Vec<Vec<u8>>, &'a [String], &'a [PathBuf]);

#[pymethods]
impl Figure {
    #[new]
    fn unpickle(pictures: [Vec<u8>; 3], notes: Vec<String>, inputs: Vec<PathBuf>) -> Self {
        Self { content: Arc::new(Content::Pictures(pictures)), notes, inputs }
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<Pickled<'_>> {
        let content = self.content.clone();
        let render = move |_: &_| PICTURES.into_iter().map(|picture| content.render(picture)).collect();
        Ok((work::run(py, General::default(), render)?, &self.notes, &self.inputs))
    }

    fn render(&self, py: Python<'_>, #[pyo3(from_py_with = checked)] picture: String) -> PyResult<Vec<u8>> {
        let content = self.content.clone();
        work::run(py, General::default(), move |_| content.render(picture.parse()?))
    }

    fn save(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = checked)] path: PathBuf,
        #[pyo3(from_py_with = checked)] picture: Option<String>,
    ) -> PyResult<()> {
        let (content, inputs) = (self.content.clone(), self.inputs.clone());
        work::run(py, General::default(), move |_| {
            let bytes = content.render(picture.map_or_else(|| Picture::of_path(&path), |it| it.parse())?)?;
            Destination::new(&path, &inputs)?.write(|out| Ok(out.write_all(&bytes)?))
        })
    }
}

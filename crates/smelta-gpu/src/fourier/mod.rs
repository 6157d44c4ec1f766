//! Fourier transforms. A length with only small prime factors takes Stockham's passes, and any other is
//! Bluestein's convolution, by two transforms of a power of two.

mod factors;
mod library;
mod passes;
mod tables;

use smelta_core::{Backend, Buffer, DType, DeviceInfo, Fourier, Result, Transform};

use self::factors::is_smooth;
pub(crate) use self::factors::stages_source;
use self::passes::{End, Form, Job};
pub(crate) use self::passes::{capacity, with_stages};
use self::tables::padded;
pub(crate) use self::tables::{Table, Tables};
use crate::Gpu;
use crate::script::{Place, Start};

impl Gpu {
    /// # Safety
    /// As for [`Primitives::fourier`](smelta_core::Primitives::fourier).
    pub(crate) unsafe fn run_fourier(&self, request: &Fourier) -> Result<Buffer> {
        let result = self.pool().allocate(request.result_bytes())?;
        let job = direct(request, (&result).into(), self.info());
        let is_one_pass = is_smooth(job.points) && job.points <= capacity(self.info(), job.dtype);
        // SAFETY: each way reaches only the request's values, the result, and buffers of its own.
        unsafe {
            if self.fourier_in_library(request, is_one_pass, &result)? {
                return Ok(result);
            }
            if is_smooth(job.points) {
                self.perform_jobs(&[job])?;
            } else {
                let between = self.pool().allocate(Job { points: padded(job.points), ..job }.bytes())?;
                self.perform_jobs(&by_convolution(job, (&between).into()))?;
            }
        }
        Ok(result)
    }

    /// The transform of a table of `points`, over that number.
    fn spectrum(&self, table: &Buffer, points: usize, dtype: DType) -> Result<Buffer> {
        let result = self.pool().allocate(points * dtype.size())?;
        let [source, target] = [table, &result].map(|buffer| End::complex(buffer.into(), points));
        let scale = (points as f64).recip();
        // SAFETY: both buffers have that many points.
        unsafe {
            self.perform_jobs(&[Job {
                dtype,
                rows: 1,
                points,
                source,
                given: points,
                target,
                conjugates_result: false,
                scale,
            }])?
        };
        Ok(result)
    }

    /// # Safety
    /// The jobs' ends are within buffers of this device, and all have the same points and rows.
    unsafe fn perform_jobs(&self, jobs: &[Job]) -> Result<()> {
        let needed = jobs.iter().flat_map(|job| job.tables(self.info()));
        let tables: Vec<_> =
            needed.map(|table| Ok((table, self.table(table, jobs[0].dtype)?))).collect::<Result<_>>()?;
        let place_of =
            |wanted| (&*tables.iter().find(|(table, _)| *table == wanted).expect("a job names its tables").1).into();
        // SAFETY: the caller vouches for the ends, and a job reads only within its tables.
        let performed = unsafe {
            self.perform(|script| {
                let mut spare = Vec::new();
                jobs.iter().for_each(|job| job.write(script, &mut spare, &place_of));
                []
            })
        };
        performed.map(|[]| ())
    }
}

/// The request as one forward transform.
fn direct(request: &Fourier, result: Place, device: &DeviceInfo) -> Job {
    let &Fourier { values, transform, rows, length, scale } = request;
    let (dtype, [given, made], half) = (request.complex_type(), request.row_lengths(), length / 2);
    let is_conjugate = matches!(transform, Transform::Inverse | Transform::ToReal);
    let source = End { start: values.into(), is_conjugate, ..End::complex(result, given) };
    let target = End { is_conjugate, ..End::complex(result, made) };

    let can_fold = length.is_multiple_of(2) && half > 1 && is_smooth(half) && half <= capacity(device, dtype);
    let folded = |end: End| End { form: Form::Folded, factors: Some(Table::Folding(length)), ..end };
    let (points, source, target) = match transform {
        Transform::FromReal if can_fold && values.offset.is_multiple_of(2) => {
            (half, End { start: Start(source.start.0, values.offset / 2), length: half, ..source }, folded(target))
        }
        Transform::ToReal if can_fold => (half, folded(source), End { length: half, ..target }),
        Transform::FromReal => (length, End { form: Form::Real, ..source }, target),
        Transform::ToReal => (length, End { form: Form::Half, ..source }, End { form: Form::Real, ..target }),
        _ => (length, source, target),
    };
    Job { dtype, rows, points, source, given: points, target, conjugates_result: false, scale }
}

/// Since `jk = (j² + k² − (k − j)²) / 2`, a transform is a convolution with a chirp, between products with its conjugate.
fn by_convolution(job: Job, between: Place) -> [Job; 2] {
    let (points, chirp) = (padded(job.points), Some(Table::Chirp(job.points)));
    let between = End::complex(between, points);
    let filtered = End { factors: Some(Table::Spectrum(job.points)), is_conjugate: true, ..between };
    [
        Job { points, source: End { factors: chirp, ..job.source }, target: filtered, scale: 1.0, ..job },
        Job { points, source: between, target: End { factors: chirp, ..job.target }, conjugates_result: true, ..job },
    ]
}

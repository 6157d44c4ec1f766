//! Filters, morphology, measurements and interpolation of arrays with any number of axes, as in `scipy.ndimage`.

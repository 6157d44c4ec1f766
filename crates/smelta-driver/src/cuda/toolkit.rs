//! The CUDA toolkit's libraries: their files, and which versions suit a card.

/// A library that comes with the toolkit or from pip, not with NVIDIA's driver.
#[derive(Clone, Copy, Debug)]
pub(super) enum Component {
    Nvrtc,
    /// Those of this minor version.
    NvrtcBuiltins(u32),
    NvJitLink,
    CublasLt,
    Cublas,
    Cusparse,
    Cusolver,
    Cufft,
}

impl Component {
    /// Its file in a major version of CUDA.
    pub fn file_name(self, cuda: u32, is_windows: bool) -> String {
        let plain = |stem: &str, major: u32| [format!("lib{stem}.so.{major}"), format!("{stem}64_{major}.dll")];
        let [unix, windows] = match self {
            // All of CUDA 11 from 11.2 on shares these names.
            Self::Nvrtc if cuda == 11 => ["libnvrtc.so.11.2".into(), "nvrtc64_112_0.dll".into()],
            Self::Nvrtc => [format!("libnvrtc.so.{cuda}"), format!("nvrtc64_{cuda}0_0.dll")],
            Self::NvrtcBuiltins(minor) => {
                [format!("libnvrtc-builtins.so.{cuda}.{minor}"), format!("nvrtc-builtins64_{cuda}{minor}.dll")]
            }
            Self::NvJitLink => [format!("libnvJitLink.so.{cuda}"), format!("nvJitLink_{cuda}0_0.dll")],
            Self::CublasLt => plain("cublasLt", cuda),
            Self::Cublas => plain("cublas", cuda),
            // These three are numbered apart from CUDA.
            Self::Cusparse => plain("cusparse", 12),
            Self::Cusolver => plain("cusolver", cuda - 1),
            Self::Cufft => plain("cufft", cuda - 1),
        };
        if is_windows { windows } else { unix }
    }

    /// Those that it asks for by bare name, each after those that it needs itself.
    pub fn needs(self) -> &'static [Self] {
        match self {
            Self::Cublas => &[Self::CublasLt],
            Self::Cusparse | Self::Cufft => &[Self::NvJitLink],
            Self::Cusolver => &[Self::NvJitLink, Self::CublasLt, Self::Cublas, Self::Cusparse],
            Self::Nvrtc | Self::NvrtcBuiltins(_) | Self::NvJitLink | Self::CublasLt => &[],
        }
    }
}

/// The major versions of CUDA that have code for an architecture (90 for sm_90) and that its driver can run, newest first.
pub(super) fn versions_for(architecture: u32, driver_major: u32) -> &'static [u32] {
    match architecture {
        // No driver for CUDA 12 lists such a card. This serves to check the PTX that it gets through OpenCL.
        ..50 => &[11],
        75.. if driver_major >= 13 => &[13, 12],
        _ => &[12],
    }
}

#[cfg(test)]
mod tests {
    use super::Component::*;
    use super::*;

    #[test]
    fn files_have_nvidias_names() {
        for (component, on_windows, on_linux) in [
            (Nvrtc, ["nvrtc64_120_0", "nvrtc64_130_0"], ["nvrtc.so.12", "nvrtc.so.13"]),
            (NvJitLink, ["nvJitLink_120_0", "nvJitLink_130_0"], ["nvJitLink.so.12", "nvJitLink.so.13"]),
            (CublasLt, ["cublasLt64_12", "cublasLt64_13"], ["cublasLt.so.12", "cublasLt.so.13"]),
            (Cublas, ["cublas64_12", "cublas64_13"], ["cublas.so.12", "cublas.so.13"]),
            (Cusparse, ["cusparse64_12", "cusparse64_12"], ["cusparse.so.12", "cusparse.so.12"]),
            (Cusolver, ["cusolver64_11", "cusolver64_12"], ["cusolver.so.11", "cusolver.so.12"]),
            (Cufft, ["cufft64_11", "cufft64_12"], ["cufft.so.11", "cufft.so.12"]),
        ] {
            let names = |is_windows| [12, 13].map(|cuda| component.file_name(cuda, is_windows));
            assert_eq!(names(true), on_windows.map(|name| format!("{name}.dll")));
            assert_eq!(names(false), on_linux.map(|name| format!("lib{name}")));
        }
        assert_eq!(NvrtcBuiltins(9).file_name(12, true), "nvrtc-builtins64_129.dll");
    }

    #[test]
    fn a_card_that_cuda_13_has_dropped_gets_the_libraries_of_12() {
        assert_eq!([versions_for(70, 13), versions_for(90, 12), versions_for(75, 13)], [&[12][..], &[12], &[13, 12]]);
    }
}

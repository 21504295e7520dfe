package gonumblas

// OnKernels sends even the smallest problems to the kernels, until restore is called.
func OnKernels() (restore func()) {
	tiny, least := tinyWork, minWork
	tinyWork, minWork = 0, 0
	return func() { tinyWork, minWork = tiny, least }
}

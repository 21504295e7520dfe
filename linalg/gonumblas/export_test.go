package gonumblas

// OnKernels sends even the smallest problems to the kernels, until restore is called.
func OnKernels() (restore func()) {
	least := minWork
	minWork = 0
	return func() { minWork = least }
}

package gonumblas

// TakeEverySize stops small problems from going to gonum, until restore is called.
func TakeEverySize() (restore func()) {
	before := minWork
	minWork = 0
	return func() { minWork = before }
}

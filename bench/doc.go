// Package bench times the engine beside gonum. Its workloads serve three callers:
//
//	go test -bench . ./bench    # for benchstat and pprof
//	mnistridge bench            # beside gonum and this CPU's peak
//	bench/peers.sh              # beside NumPy, SciPy and scikit-learn on OpenBLAS
package bench

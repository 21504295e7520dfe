package ridge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// A spectrum is the eigendecomposition G = VΛVᵀ of the scaled Gram matrix. A row of features x has the
// coordinates vectors·(x − origin) + constant.
type spectrum struct {
	values   []float64
	vectors  linalg.Dense // a row for each eigenvector, on the unscaled features
	constant []float64    // their parts on a penalized constant
	origin   []float64
	noise    float64 // the backward error; infinite if the decomposition failed
}

// decompose returns the spectrum of the columns that vary.
func (f *fitting) decompose(ctx context.Context, s *sums.Sums) spectrum {
	first := f.constants() // the first feature's place
	size := f.run.Map.Size()
	n := first + size
	sys := f.primal(ctx, 0).system(s, false, f.fits)
	defer sys.Release()
	divisors := slices.Repeat([]float64{1}, n)
	copy(divisors[first:], f.run.Map.Pending().Divisor)
	rescale.Symmetric(workers.Kernels(f.Engine), sys.A, features.Scaling{Divisor: divisors}, dd.Of(1))
	varying := slices.DeleteFunc(indices.Sequence(n), func(j int) bool { return sys.A.Hi.At(j, j) == 0 })
	values, vectors := eigen(sys.A.Hi, varying)

	unscaled := linalg.NewDense(len(values), n)
	constant := make([]float64, len(values))
	for v := range values {
		for i, j := range varying {
			unscaled.Row(v)[j] = vectors.At(i, v) / divisors[j]
		}
		if f.Intercept == PenalizedIntercept {
			constant[v] = unscaled.At(v, 0)
		}
	}
	result := spectrum{
		values:   values,
		vectors:  unscaled.Slice(0, len(values), first, n),
		constant: constant,
		origin:   make([]float64, size),
	}
	if f.Intercept == FreeIntercept {
		for j, mean := range s.Mean(0) {
			result.origin[j] = mean.Hi
		}
	}
	if len(varying) > 0 {
		result.noise = backwardError(values, sys.Summed, divisors)
	}
	return result
}

// eigen returns the eigenvalues and, as columns, the eigenvectors of the listed rows and columns of a symmetric
// matrix. It returns none if it fails.
func eigen(upper linalg.Dense, listed []int) (values []float64, vectors *mat.Dense) {
	n := len(listed)
	a := linalg.NewDense(n, n)
	moments.CopyUpper(a, upper, listed)
	if n == 0 || !scoring.AllFinite(a.View()) {
		return nil, nil
	}
	var decomposition mat.EigenSym
	if !decomposition.Factorize(mat.NewSymDense(n, a.Data), true) {
		return nil, nil
	}
	vectors = new(mat.Dense)
	decomposition.VectorsTo(vectors)
	return decomposition.Values(nil), vectors
}

// backwardError bounds ‖G − VΛVᵀ‖. The decomposition rounds in proportion to the largest eigenvalue, and the sums
// did in proportion to their diagonal as it was summed.
func backwardError(values, summed, divisors []float64) float64 {
	if len(values) == 0 {
		return math.Inf(1)
	}
	largest := floats.Max(values)
	for j, diagonal := range summed {
		largest = max(largest, diagonal/divisors[j]/divisors[j])
	}
	return float64Noise * largest
}

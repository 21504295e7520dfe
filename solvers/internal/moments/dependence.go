package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// isConstant reports whether column j is surely constant, even if the sums erred.
func (c Scatter) isConstant(j int) bool {
	column := c.Columns[j]
	return c.Matrix.Hi.At(j, j)+ladder.UnitOf(c.Precision)*column.Summed <= column.Noise
}

// Varying returns the columns that are not surely constant.
func (c Scatter) Varying() (columns []int) {
	for j := range c.Columns {
		if !c.isConstant(j) {
			columns = append(columns, j)
		}
	}
	return columns
}

// Independent returns the columns that are neither constant nor dependent on those
// before them. The scatter must be in double-double, or [Scatter.ShowsNoise].
//
// A column is dependent if it has a mix Xβ with earlier ones that is no more than their
// rounding: βᵀSβ ≤ βᵀNβ, for the diagonal matrix N of noise. That is just when its pivot
// in the Cholesky factor of S − N is not positive.
func (c Scatter) Independent(e linalg.Engine) (columns []int) {
	varying := c.Varying()
	denoised := c.Pick(varying, true)
	for j, column := range denoised.Columns {
		denoised.Matrix.Set(j, j, denoised.Matrix.At(j, j).Sub(dd.Of(column.Noise)))
	}
	ddmat.SkippingCholesky(e, denoised.Matrix)
	for i, j := range varying {
		if denoised.Matrix.Hi.At(i, i) > 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// ShowsNoise reports whether the sums' own errors are slight beside the rounding of the stored
// values, so that they can tell which columns are dependent.
func (c Scatter) ShowsNoise() bool {
	const margin = 100
	return !slices.ContainsFunc(c.Columns, func(column Column) bool {
		return !(margin*ladder.UnitOf(c.Precision)*column.Summed <= column.Noise)
	})
}

// Suspects returns those of the listed columns that float64 sees in some mix that all but
// vanishes. Dependence is mostly among a few, which double-double can then settle alone.
func (c Scatter) Suspects(e linalg.Engine, listed []int) (columns []int) {
	const (
		ridge     = 1e-13 // a trace, which lets the factorization pass over dependent columns
		weakShare = 1e-9  // of its scatter: what earlier columns leave of one that all but vanishes
		leastPart = 1e-5  // that a column may have in a mix, and still count
	)
	u := c.Pick(listed, false).Matrix.Hi
	lengths := make([]float64, len(listed))
	for i := range listed {
		lengths[i] = math.Sqrt(u.At(i, i))
		u.Row(i)[i] *= 1 + ridge
	}
	factor, err := e.Cholesky(u, linalg.Upper)
	if err != nil {
		return listed
	}
	weak := slices.DeleteFunc(indices.Sequence(len(listed)), func(i int) bool {
		return u.At(i, i) > math.Sqrt(weakShare)*lengths[i]
	})

	// The mix that leaves pivot i solves Uβ = Uᵢᵢeᵢ. Here its own column has length 1.
	mixes := linalg.NewDense(len(listed), len(weak))
	for n, i := range weak {
		mixes.Row(i)[n] = u.At(i, i) / lengths[i]
	}
	e.SolveLeft(factor, mixes)
	for i, j := range listed {
		if len(weak) > 0 && floats.Norm(mixes.Row(i), math.Inf(1))*lengths[i] > leastPart {
			columns = append(columns, j)
		}
	}
	return columns
}

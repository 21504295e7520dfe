package stage

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Scaling is the arithmetic of features.Scaling, which converts to it.
type Scaling struct{ Mean, MeanLow, Divisor []float64 }

// At returns what is taken from input j, and what it is then divided by.
func (s *Scaling) At(j int) (centre dd.Float, divisor float64) {
	divisor = 1
	if s.Divisor != nil {
		divisor = s.Divisor[j]
	}
	return ddvec.Vector{Hi: s.Mean, Lo: s.MeanLow}.At(j), divisor
}

// ByInputDD sets row j of dst to input j of the rows, scaled in double-double.
func (r Rows) ByInputDD(backend *micro.Backend, dst ddmat.Matrix) {
	dst.SetView(r.X.T())
	for j := range dst.Hi.Rows {
		row := dst.Row(j)
		centre, divisor := r.Scaling.At(j)
		if centre.Hi != 0 {
			for i, input := range row.Hi {
				row.Set(i, dd.Of(input).Sub(centre))
			}
		}
		if divisor != 1 {
			backend.ScaleAddDD(row, ddvec.Vector{}, row, dd.Of(divisor).Inverse())
		}
	}
}

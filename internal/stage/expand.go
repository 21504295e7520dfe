package stage

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// run takes rows through stages. Each that forms outputs has a buffer of its own. The buffer may be nil.
func run(e linalg.Engine, stages []Stage, x linalg.View, buffer *Buffer) Rows {
	rows := Rows{X: x}
	link := &buffer
	for _, s := range stages {
		if s.Traits().Lazy {
			rows = s.Expand(e, rows, nil)
			continue
		}
		if *link == nil {
			*link = new(Buffer)
		}
		rows = s.Expand(e, rows, *link)
		link = &(*link).next
	}
	return rows
}

// beforeProducts takes rows through all the stages but any that forms products.
func (l List) beforeProducts(e linalg.Engine, x linalg.View, buffer *Buffer) Rows {
	stages := l.stages
	if l.products != nil {
		stages = stages[:len(stages)-1]
	}
	return run(e, stages, x, buffer)
}

// Expand returns the features of the rows x, but for a scaling that no stage follows.
// They are valid until the buffer is used again. It may be nil.
func (l List) Expand(e linalg.Engine, x linalg.View, buffer *Buffer) linalg.View {
	if l.traits.Lazy {
		return x
	}
	return run(e, l.stages, x, buffer).X
}

// ExpandDD sets dst to what [List.Expand] returns, in double-double.
func (l List) ExpandDD(e linalg.Engine, dst ddmat.Matrix, x linalg.View) {
	if l.products == nil {
		dst.SetView(l.Expand(e, x, nil))
		return
	}
	l.products.ExpandDD(e, dst, l.beforeProducts(e, x, nil))
}

// FewRows returns how many rows' features stay in the L2 cache.
func (l List) FewRows() int {
	const cachedNumbers = 48 << 10
	fitting := cachedNumbers / l.size &^ 15
	return min(max(fitting, 80), 112) + 8
}

// WithFew calls use with what [List.Expand] returns for up to [List.FewRows] rows,
// though perhaps stored as its transpose.
func (l List) WithFew(e linalg.Engine, x linalg.View, buffer *Buffer, use func(linalg.View)) {
	rows, _ := x.Dims()
	if l.products == nil || rows < 8 {
		use(l.Expand(e, x, buffer))
		return
	}
	scratch := memory.Borrow(ddmat.Size(l.size, rows, false))
	defer scratch.Release()
	use(l.products.ExpandTransposed(workers.Kernels(e), l.beforeProducts(e, x, buffer), scratch.Data))
}

// Radii sets radii[i] so that no feature of row i with degree k exceeds radii[i]ᵏ in magnitude,
// and returns the largest. The features are those that [List.Expand] returns, but for the groups of [List.OneHot].
func (l List) Radii(radii []float64, x linalg.View) (largest float64) {
	if l.traits.Bytes || l.traits.Lazy && x.IsBytes() {
		for i := range radii {
			radii[i] = math.MaxUint8
		}
		return math.MaxUint8
	}
	var scaling Scaling
	if l.oneHot != nil {
		split := BorrowSplit(l.oneHot, x)
		defer split.Release()
		x = split.Dense.View()
	} else if !l.traits.Lazy {
		factors := l.beforeProducts(linalg.Engine{Threads: 1}, x, nil)
		x = factors.X
		scaling = factors.Scaling
	}

	// With a row for each input, the loops are long however few the inputs are.
	_, inputs := x.Dims()
	scratch := memory.Borrow(len(radii) * inputs)
	defer scratch.Release()
	byInput := linalg.Dense{Rows: inputs, Cols: len(radii), Stride: len(radii), Data: scratch.Data}
	byInput.CopyFrom(x.T())
	clear(radii)
	for j := range inputs {
		centre, factor := dd.Float{}, 1.0
		if l.products != nil { // a scaling that no stage follows is folded into the weights
			var divisor float64
			centre, divisor = scaling.At(j)
			factor = 1 / divisor
		}
		for i, input := range byInput.Row(j) {
			radii[i] = max(radii[i], math.Abs(input-centre.Hi-centre.Lo)*factor)
		}
	}
	return slices.Max(radii)
}

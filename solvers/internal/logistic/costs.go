package logistic

import "github.com/mnistridge/mnistridge/internal/budget"

// The costs here choose between methods, and are in multiply-adds.
const (
	moveCost      = 8   // of an element, to or from memory
	vectorExpCost = 40  // of an exponential in a vector
	scalarExpCost = 400 // of an exponential or a logarithm alone
)

// passCost is the cost of the objective and its gradient.
func (o *objective) passCost() float64 {
	n, size, classes := float64(o.rows.Len()), float64(len(o.origin)), float64(o.rows.Outputs())
	return n * (2*size*(classes+2*moveCost) + 2*vectorExpCost*classes + scalarExpCost)
}

// gramCost is the cost of summing so many rows' Gram matrix.
func (o *objective) gramCost(rows int) float64 {
	const costOfRow = 40 // whatever its length
	size := float64(len(o.origin) + 1)
	return float64(rows) * (size*size/2 + 2*moveCost*size + costOfRow)
}

// unknowns returns the order of the Hessian, in which one class's weights are fixed.
func (o *objective) unknowns() float64 {
	return float64(o.rows.Outputs()-1) * float64(len(o.origin)+1)
}

// newtonCost is the cost of one step of Newton's method.
func (o *objective) newtonCost() float64 {
	n, classes, unknowns := o.rows.Len(), float64(o.rows.Outputs()), o.unknowns()
	pairs := classes * (classes - 1) / 2
	const (
		costOfPair    = 1e5 // to start its Gram matrix
		costOfElement = 200 // to put it in the Hessian
		evaluations   = 4   // of each probability, with the line search
	)
	grams := pairs * (o.gramCost(n) + costOfPair)
	factoring := unknowns * unknowns * (unknowns/6 + costOfElement)
	return grams + factoring + evaluations*scalarExpCost*float64(n)*classes
}

// newtonBytes is the memory that Newton's method needs.
func (o *objective) newtonBytes(precise bool) float64 {
	return budget.Newton(o.rows.Len(), len(o.origin), o.rows.Outputs(), precise)
}

// affordsNewton reports whether the weights are few enough for Newton's method at all.
func (o *objective) affordsNewton() bool {
	const maxUnknowns = 4096
	return o.unknowns() <= maxUnknowns && o.newtonBytes(false) <= o.MemoryLimit()
}

// isSmall reports whether a step of Newton's method takes no more than about a millisecond.
func (o *objective) isSmall() bool {
	const millisecond = 6e7
	return o.newtonCost() <= millisecond && o.affordsNewton()
}

// affordsGram reports whether a Gram matrix of the given order fits in memory, and
// costs less than the iterations that it is likely to save.
func (o *objective) affordsGram(order int, bytes float64) bool {
	const orderPerClass = 1000
	return order <= orderPerClass*o.rows.Outputs() && bytes <= o.MemoryLimit()
}

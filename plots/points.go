package plots

import (
	"fmt"
	"math"
)

// maxPoints is the most points that a figure shows. More would only hide each other.
const maxPoints = 10_000

// pointRadius returns the size of each of so many points.
func pointRadius(count int) float64 {
	return min(max(24/math.Pow(float64(count), 0.25), 2.5), swatchRadius)
}

// noteSample says so if only some of the points are shown.
func (c *canvas) noteSample(shown, total int) {
	if shown < total {
		c.footnote(fmt.Sprintf("An even sample of %d of the %d points", shown, total))
	}
}

package plots

import (
	"image"

	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/metrics"
)

// coarseStep is the distance between the first pixels to be classified.
const coarseStep = 16

// A pixelClassifier returns the class of each pixel.
type pixelClassifier func(pixels []image.Point) ([]int, error)

// A regionMap finds the class of every pixel while asking about few of them.
// It halves a coarse grid wherever neighbours disagree and guesses elsewhere,
// then corrects the guesses that border on a different answer. So it finds any
// region that touches the grid or a seed, however thin.
type regionMap struct {
	classify pixelClassifier
	bounds   image.Rectangle
	classes  []int32
	asked    []bool
	queue    []image.Point // the pixels to ask about next
	answered []image.Point // those whose neighbours have yet to be checked
}

// mapRegions covers at least the pixels from the origin to size, inclusive.
func mapRegions(size image.Point, seeds []image.Point, classify pixelClassifier) (*regionMap, error) {
	width, height := tiling.CeilDiv(size.X, coarseStep)*coarseStep+1, tiling.CeilDiv(size.Y, coarseStep)*coarseStep+1
	m := &regionMap{
		classify: classify,
		bounds:   image.Rect(0, 0, width, height),
		classes:  make([]int32, width*height),
		asked:    make([]bool, width*height),
	}
	for step := coarseStep; step >= 1; step /= 2 {
		m.refine(step)
		if err := m.answer(); err != nil {
			return nil, err
		}
	}
	for _, p := range seeds {
		m.ask(p)
	}
	for {
		m.doubt()
		if len(m.queue) == 0 {
			return m, nil
		}
		if err := m.answer(); err != nil {
			return nil, err
		}
	}
}

func (m *regionMap) index(x, y int) int { return y*m.bounds.Max.X + x }

func (m *regionMap) at(x, y int) int32 { return m.classes[m.index(x, y)] }

// refine extends a grid of twice the step to this one.
func (m *regionMap) refine(step int) {
	for y := 0; y < m.bounds.Max.Y; y += step {
		for x := 0; x < m.bounds.Max.X; x += step {
			dx, dy := x&step, y&step // to the nearest pixels of the coarser grid
			if step < coarseStep {
				class := m.at(x-dx, y-dy)
				if class == m.at(x+dx, y-dy) && class == m.at(x-dx, y+dy) && class == m.at(x+dx, y+dy) {
					m.classes[m.index(x, y)] = class
					continue
				}
			}
			m.ask(image.Pt(x, y))
		}
	}
}

// doubt asks about the guesses that differ from a new answer beside them.
func (m *regionMap) doubt() {
	for _, p := range m.answered {
		around := image.Rect(p.X-1, p.Y-1, p.X+2, p.Y+2).Intersect(m.bounds)
		for y := around.Min.Y; y < around.Max.Y; y++ {
			for x := around.Min.X; x < around.Max.X; x++ {
				if m.at(x, y) != m.at(p.X, p.Y) {
					m.ask(image.Pt(x, y))
				}
			}
		}
	}
	m.answered = m.answered[:0]
}

func (m *regionMap) ask(p image.Point) {
	if i := m.index(p.X, p.Y); !m.asked[i] {
		m.asked[i] = true
		m.queue = append(m.queue, p)
	}
}

// answer classifies the queue.
func (m *regionMap) answer() error {
	classes, err := m.classify(m.queue)
	if err != nil {
		return err
	}
	for i, p := range m.queue {
		m.classes[m.index(p.X, p.Y)] = int32(classes[i])
	}
	m.answered = append(m.answered, m.queue...)
	m.queue = m.queue[:0]
	return nil
}

// shader returns the colour of each pixel: a tint of its class, or a boundary's grey.
func (m *regionMap) shader(classes int) func(x, y int) rgba {
	tints := make([]rgba, classes)
	for class := range tints {
		tints[class] = regionColour(class)
	}
	return func(x, y int) rgba {
		class := m.at(x, y)
		var colour rgba
		if class == metrics.Indeterminate {
			colour = hatching(x, y)
		} else {
			colour = tints[class]
		}
		// A boundary that only clips a corner of the pixel is fainter, which smooths it.
		right, below, across := m.at(x+1, y), m.at(x, y+1), m.at(x+1, y+1)
		switch {
		case class == right && class == below && class == across:
			return colour
		case class != across && right != below:
			return mix(colour, grey, 0.9)
		default:
			return mix(colour, grey, 0.5)
		}
	}
}

func regionColour(class int) rgba { return mix(white, classColour(class), 0.25) }

// hatching is the pattern of the indeterminate region, which no tint resembles.
func hatching(x, y int) rgba {
	if (x+y)%10 == 0 {
		return mix(pale, grey, 0.6)
	}
	return pale
}
